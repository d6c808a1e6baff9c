// Labels from taps. Times follow the server's clock, since a phone's may be off.
import { clockTime, save } from "./labels-saving.js";

const SAVE_EVERY_S = 15, LONGEST_UNSEEN_S = 15 * 60;
const page = document.getElementById("walk"), status = document.getElementById("now");
const [stop, undo, lapsed] = ["stop", "undo", "lapsed"].map((id) => document.getElementById(id));
const choices = [...page.querySelectorAll("[data-activity]")];
const sinceAnswer = performance.now() - (performance.getEntriesByType("navigation")[0]?.responseStart ?? performance.now());
const skew = Number(page.dataset.now) + sinceAnswer - Date.now();
const now = () => Math.round((Date.now() + skew) / 1000);

const taps = []; // {start, button}; no button means Stop
let seen = now(), saved = now();

function saveUntil(end) {
  const { start, button } = taps.at(-1) ?? {};
  if (button && end > start) save({ start, end, labels: [[start, end, Number(button.dataset.activity)]] });
  saved = end;
}

// A phone in a pocket keeps its label going, but one that was forgotten must not label the rest of the day.
function look() {
  if (now() - seen > LONGEST_UNSEEN_S && taps.at(-1)?.button) {
    taps.length = 0;
    lapsed.hidden = false;
  }
  seen = now();
}

function tap(button) {
  look();
  if (button !== taps.at(-1)?.button) {
    saveUntil(seen);
    taps.push({ start: seen, button });
    lapsed.hidden = true;
  }
  stayAwake();
  show();
}

function takeBack() {
  look();
  const { start, button } = taps.pop() ?? {};
  if (button && seen > start) save({ start, end: seen, labels: [] });
  saveUntil(seen);
  show();
}

function show() {
  const { start, button } = taps.at(-1) ?? {};
  for (const choice of choices) choice.ariaPressed = choice === button;
  status.textContent = button ? `${button.textContent} · ${clockTime(seen - start)}` : status.dataset.none;
  stop.disabled = !button;
  // Taking back a Stop of long ago would label time that nobody watched.
  undo.disabled = !taps.length || (!button && seen - start > SAVE_EVERY_S);
  if (undo.disabled) taps.length = 0;
}

function stayAwake() {
  if (taps.at(-1)?.button) navigator.wakeLock?.request().catch(() => {});
}

for (const choice of choices) choice.addEventListener("click", () => tap(choice));
stop.addEventListener("click", () => tap(undefined));
undo.addEventListener("click", takeBack);
document.addEventListener("visibilitychange", () => {
  look();
  saveUntil(seen);
  if (!document.hidden) stayAwake();
});
setInterval(() => {
  if (document.hidden) return;
  look();
  if (seen - saved >= SAVE_EVERY_S) saveUntil(seen);
  show();
}, 1000);
show();
