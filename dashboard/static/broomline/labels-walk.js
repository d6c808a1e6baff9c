// Labels from taps. Times are seconds since 1970 by the server's clock, since a phone's may be off.
import { clockTime, refuse, save } from "./labels-saving.js";

const SAVE_EVERY_S = 15;
const LONGEST_UNSEEN_S = 15 * 60;

const page = document.getElementById("walk");
const status = document.getElementById("now");
const stopButton = document.getElementById("stop");
const undoButton = document.getElementById("undo");
const lapsedNotice = document.getElementById("lapsed");
const buttons = new Map([...page.querySelectorAll("[data-activity]")].map((each) => [+each.dataset.activity, each]));
const enoughS = Number(page.dataset.enough);

const [navigation] = performance.getEntriesByType("navigation");
const sinceAnswerMs = navigation ? performance.now() - navigation.responseStart : 0;
const clockErrorMs = Number(page.dataset.now) + sinceAnswerMs - Date.now();
const now = () => Math.round((Date.now() + clockErrorMs) / 1000);

// The tab remembers its taps, so that a reload does not end the activity.
const MEMORY = `walk ${location.pathname}`;
const remembered = JSON.parse(sessionStorage.getItem(MEMORY));
const taps = remembered?.taps ?? []; // each is {start, activity}, and a Stop has no activity
let lastSeen = remembered?.lastSeen ?? now();
let savedUntil = lastSeen;

const currentActivity = () => taps.at(-1)?.activity;

function saveCurrentLabel() {
  const { start, activity } = taps.at(-1) ?? {};
  if (activity && lastSeen > start) save({ start, end: lastSeen, labels: [[start, lastSeen, activity]] });
  savedUntil = lastSeen;
}

// Ends the label when the page was last seen, and says so.
function lapse() {
  if (currentActivity()) {
    saveCurrentLabel();
    lapsedNotice.hidden = false;
  }
  taps.length = 0;
}

// A phone in a pocket keeps its label going, but one that was forgotten must not label the rest of the day.
function noteSeen() {
  if (now() - lastSeen > LONGEST_UNSEEN_S) lapse();
  lastSeen = now();
}

function tap(activity) {
  noteSeen();
  if (activity !== currentActivity()) {
    saveCurrentLabel();
    taps.push({ start: lastSeen, activity });
    lapsedNotice.hidden = true;
    if (activity) refuse("");
  }
  stayAwake();
  show();
}

function takeBack() {
  noteSeen();
  const { start, activity } = taps.pop() ?? {};
  if (activity && lastSeen > start) save({ start, end: lastSeen, labels: [] });
  saveCurrentLabel();
  show();
}

function show() {
  const { start, activity } = taps.at(-1) ?? {};
  for (const [code, button] of buttons) button.ariaPressed = code === activity;
  const title = buttons.get(activity)?.querySelector(".chip").textContent;
  status.textContent = activity ? `${clockTime(lastSeen - start)} · ${title}` : status.dataset.none;
  stopButton.disabled = !activity;
  // Taking back a Stop of long ago would label time that nobody watched.
  if (!activity && lastSeen - start > SAVE_EVERY_S) taps.length = 0;
  undoButton.disabled = !taps.length;
  sessionStorage.setItem(MEMORY, JSON.stringify({ taps, lastSeen }));
}

function showLabelled(button, seconds) {
  const time = clockTime(seconds);
  button.querySelector(".under").textContent = seconds >= enoughS ? `${time} ✓` : `${time} / ${clockTime(enoughS)}`;
}

function stayAwake() {
  if (currentActivity()) navigator.wakeLock?.request().catch(() => {});
}

function onVisibilityChange() {
  noteSeen();
  saveCurrentLabel();
  show();
  if (!document.hidden) stayAwake();
}

for (const [activity, button] of buttons) {
  button.addEventListener("click", () => tap(activity));
  showLabelled(button, Number(button.dataset.labelled));
}
stopButton.addEventListener("click", () => tap(undefined));
undoButton.addEventListener("click", takeBack);
document.addEventListener("labels-saved", ({ detail: labelled }) => {
  for (const [activity, button] of buttons) showLabelled(button, labelled[activity] ?? 0);
});
document.addEventListener("visibilitychange", onVisibilityChange);
// Whoever comes back from another page may have been watching someone else meanwhile, so only a reload goes on.
addEventListener("pagehide", (event) => event.persisted && lapse());
setInterval(() => {
  if (document.hidden) return;
  noteSeen();
  if (lastSeen - savedUntil >= SAVE_EVERY_S) saveCurrentLabel();
  show();
}, 1000);

if (navigation?.type !== "reload" && !document.wasDiscarded) lapse();
noteSeen();
stayAwake();
show();
