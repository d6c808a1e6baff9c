// Labelling a recorded shift. Times are seconds since 1970, and a label or a bout is [start, end, activity].
import { drawOverview, drawSignal, GUTTER, STRIP } from "./labels-drawing.js";
import { clockTime, refuse, save, unsent } from "./labels-saving.js";
import { Signal } from "./labels-signal.js";

const NARROWEST_S = 8;
const canvas = document.getElementById("signal");
const overview = document.getElementById("overview");
const status = document.getElementById("selection");
const table = document.getElementById("labels");
const scene = JSON.parse(document.getElementById("shift-data").textContent);
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: scene.zone });
scene.time = (second) => clock.format(second * 1000);
scene.offset = Date.parse(`1970-01-01T${scene.time(scene.start)}Z`) / 1000 - scene.start; // puts ticks on the wall clock
scene.signal = new Signal(scene.start, scene.end);
const undoEdits = []; // for each edit, the one that would undo it
let pendingFrame;

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const span = () => scene.view[1] - scene.view[0];
const middle = () => scene.view[0] + span() / 2;
const times = (start, end) => `${scene.time(start)}–${scene.time(end)}`;

// The labels, cut to this time.
function within(from, to) {
  const cut = scene.labels.map(([start, end, activity]) => [Math.max(start, from), Math.min(end, to), activity]);
  return cut.filter(([start, end]) => start < end);
}

function redraw() {
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(() => {
    drawSignal(canvas, scene);
    drawOverview(overview, scene);
  });
}

function setView(from, seconds) {
  seconds = Math.min(Math.max(seconds, NARROWEST_S), scene.end - scene.start);
  from = clamp(from, scene.start, scene.end - seconds);
  scene.view = [from, from + seconds];
  redraw();
}

function zoom(factor, around = middle()) {
  factor = Math.max(factor, NARROWEST_S / span());
  setView(around - (around - scene.view[0]) * factor, span() * factor);
}

// Selects the time between two edges in any order, or nothing if none are given.
function select(...edges) {
  const [start, end] = edges.map((edge) => clamp(Math.round(edge), scene.start, scene.end)).sort((a, b) => a - b);
  scene.selection = start < end ? [start, end] : null;
  status.textContent = scene.selection ? `${times(start, end)} (${clockTime(end - start)})` : status.dataset.none;
  for (const button of document.querySelectorAll("[data-needs-selection]")) button.disabled = !scene.selection;
  redraw();
}

// Selects this time, and shows it with its surroundings.
function reveal(start, end) {
  setView(start - 20 - (end - start) / 2, 2 * (end - start) + 40);
  select(start, end);
}

function apply({ start, end, labels }) {
  scene.labels = [...within(-Infinity, start), ...labels, ...within(end, Infinity)];
}

function edit(change) {
  refuse("");
  apply(change);
  save(change);
  listLabels();
  redraw();
}

function label(activity) {
  if (!scene.selection) return;
  const [start, end] = scene.selection;
  undoEdits.push({ start, end, labels: within(start, end) });
  edit({ start, end, labels: activity ? [[start, end, activity]] : [] });
  select();
}

function listLabels() {
  table.tBodies[0].replaceChildren();
  for (const [start, end, activity] of scene.labels) {
    const row = table.tBodies[0].insertRow();
    const link = Object.assign(document.createElement("button"), { className: "link", textContent: times(start, end) });
    link.addEventListener("click", () => {
      reveal(start, end);
      canvas.focus();
    });
    const chip = document.querySelector(`[data-activity="${activity}"] .chip`)?.cloneNode(true) ?? "";
    for (const content of [link, chip, clockTime(end - start)]) row.insertCell().append(content);
    row.lastChild.className = "number";
  }
  table.hidden = !scene.labels.length;
  document.getElementById("no-labels").hidden = !table.hidden;
  document.getElementById("undo").disabled = !undoEdits.length;
}

const ACTIONS = {
  "+": () => zoom(0.5, scene.selection ? (scene.selection[0] + scene.selection[1]) / 2 : middle()),
  "=": () => ACTIONS["+"](),
  "-": () => zoom(2),
  "[": () => select(middle(), Math.max(scene.selection?.[1] ?? 0, middle() + 1)),
  "]": () => select(Math.min(scene.selection?.[0] ?? Infinity, middle() - 1), middle()),
  ArrowLeft: () => setView(scene.view[0] - span() / 20, span()),
  ArrowRight: () => setView(scene.view[0] + span() / 20, span()),
  Home: () => setView(scene.start, Infinity),
  Escape: () => select(),
  Delete: () => label(null),
  Backspace: () => label(null),
  z: () => undoEdits.length && edit(undoEdits.pop()),
};
for (const button of document.querySelectorAll("[data-key], [data-activity]")) {
  const action = button.dataset.activity ? () => label(+button.dataset.activity) : ACTIONS[button.dataset.key];
  ACTIONS[button.dataset.key] = action;
  button.addEventListener("click", action);
}
document.addEventListener("keydown", (event) => {
  const forTheBrowser = event.altKey || ((event.ctrlKey || event.metaKey) && event.key !== "z");
  if (forTheBrowser || !ACTIONS[event.key]) return;
  event.preventDefault();
  ACTIONS[event.key]();
});

// How far along a canvas the pointer is, from 0 to 1.
function share(element, event) {
  const left = element.getBoundingClientRect().left + GUTTER;
  return (event.clientX - left) / (element.clientWidth - GUTTER);
}

const pointed = (event) => scene.view[0] + clamp(share(canvas, event), 0, 1) * span();

// `drag` gets the event that begins a drag, and gives the handler for its moves.
function onDrag(element, drag) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button) return;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = drag(down);
  });
  element.addEventListener("lostpointercapture", () => (element.onpointermove = null));
}

onDrag(canvas, (down) => {
  const anchor = pointed(down);
  const strip = [scene.bouts, scene.labels][Math.floor(down.offsetY / STRIP)] ?? [];
  const clicked = strip.find(([start, end]) => start <= anchor && anchor < end);
  if (clicked) select(clicked[0], clicked[1]);
  else select();
  return (move) => Math.abs(move.clientX - down.clientX) > 2 && select(anchor, pointed(move));
});
onDrag(overview, (down) => {
  function centre(event) {
    const second = scene.start + share(overview, event) * (scene.end - scene.start);
    setView(second - span() / 2, span());
  }
  centre(down);
  return centre;
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (sideways) setView(scene.view[0] + ((event.deltaX || event.deltaY) / canvas.clientWidth) * span(), span());
  else zoom(Math.exp(event.deltaY / 300), pointed(event));
}, { passive: false });

unsent().forEach(apply);
scene.labels = within(scene.start, scene.end);
const asked = location.hash.match(/^#(\d+)-(\d+)$/);
setView(scene.start, Infinity);
if (asked) reveal(+asked[1], +asked[2]);
else select();
listLabels();
new ResizeObserver(redraw).observe(canvas);
scene.signal.load(canvas.dataset.url, scene.view[0], redraw).then(
  () => (canvas.dataset.loaded = "yes"),
  () => refuse(canvas.dataset.failed),
);
