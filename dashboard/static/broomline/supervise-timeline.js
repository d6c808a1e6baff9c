// Zooms the timeline that the server drew, and chooses its bouts. Either tells the page with a "stretch" event.
// A "moment" event on the document chooses the bout at its detail's second.

import { wallClock } from "./supervise-clock.js";
import { showSignal } from "./supervise-signal.js";

const SHORTEST_VIEW_S = 10;
const REACH_PX = 6; // by which a click may miss a bout in its lane
const SHORTEST_DRAG_PX = 8;

function read(card) {
  const data = JSON.parse(document.getElementById(card.dataset.timeline).textContent);
  const bouts = [];
  for (const [index, length] of data.lengths.entries()) {
    const start = bouts.at(-1)?.end ?? data.start;
    bouts.push({ index, start, end: start + length, code: data.codes[index], percent: data.percents[index] });
  }
  return { ...data, bouts, clock: wallClock(data.offsets) };
}

function announce(start, end) {
  document.dispatchEvent(new CustomEvent("stretch", { detail: { start: Math.floor(start), end: Math.ceil(end) } }));
}

function run(card) {
  const timeline = read(card);
  const texts = card.dataset;
  const chart = card.querySelector(".bouts");
  const plot = chart.querySelector(".plot");
  const marker = plot.querySelector(".chosen");
  const readout = card.querySelector(".readout p");
  const hint = [...readout.childNodes];
  let view = { start: timeline.start, length: timeline.end - timeline.start };
  let chosen;
  let pressed; // the pointer event that began a click or a drag

  const shareAt = (second) => (second - view.start) / view.length;
  const middle = () => view.start + view.length / 2;
  const boutAt = (second) => timeline.bouts.find((bout) => bout.start <= second && second < bout.end);

  /** Lay the element over the part of the span that is in view. */
  function place(element, start, end) {
    const left = Math.max(shareAt(start), 0);
    const right = Math.min(shareAt(end), 1);
    element.hidden = !(left < right);
    element.style.left = `${left * 100}%`;
    element.style.width = `${(right - left) * 100}%`;
  }

  function render() {
    const transform = `scale(${1 / view.length} 1) translate(${timeline.start - view.start})`;
    for (const path of chart.querySelectorAll("clipPath path")) path.setAttribute("transform", transform);
    if (timeline.plannedBreak) place(plot.querySelector(".planned-break"), ...timeline.plannedBreak);
    place(marker, chosen?.start, chosen?.end);
    const ticks = timeline.clock.ticks([view.start, view.start + view.length], plot.clientWidth).map((tick) => {
      const label = Object.assign(document.createElement("span"), { className: "xtick", textContent: tick.label });
      label.style.left = `${shareAt(tick.second) * 100}%`;
      return label;
    });
    plot.querySelector(".ticks").replaceChildren(...ticks);
  }

  function show(centre, wanted) {
    const length = Math.min(Math.max(wanted, SHORTEST_VIEW_S), timeline.end - timeline.start);
    const start = Math.max(timeline.start, Math.min(centre - length / 2, timeline.end - length));
    view = { start, length };
    render();
  }

  function zoom(centre, length) {
    show(centre, length);
    const knownUntil = timeline.bouts.at(-1)?.end ?? timeline.start;
    if (view.start < knownUntil) announce(view.start, Math.min(view.start + view.length, knownUntil));
  }

  function describe(bout) {
    if (!bout) return readout.replaceChildren(...hint);
    const name = Object.assign(document.createElement("strong"), { textContent: timeline.titles[bout.code] });
    const facts = [`${timeline.clock.text(bout.start)}–${timeline.clock.text(bout.end)}`];
    if (timeline.corrected.some(([start, end]) => start < bout.end && bout.start < end)) facts.push(texts.corrected);
    else if (bout.code >= 0) facts.push(`${texts.sure} ${bout.percent}%`);
    readout.replaceChildren(name, ...facts.map((fact) => ` · ${fact}`));
  }

  function choose(bout, around = bout?.start) {
    if (!bout) return;
    chosen = bout;
    const isInView = shareAt(bout.end) > 0 && shareAt(bout.start) < 1;
    show(isInView ? middle() : around, view.length);
    describe(bout);
    announce(bout.start, bout.end);
    showSignal(card.querySelector(".signal"), timeline, bout, around, texts);
  }

  function secondUnder({ clientX }) {
    const area = plot.getBoundingClientRect();
    const share = Math.min(Math.max((clientX - area.left) / area.width, 0), 1);
    return view.start + share * view.length;
  }

  /** In a lane, that lane's nearest bout if one is within reach; or else the bout at that time. */
  function boutUnder(event) {
    const second = secondUnder(event);
    const code = event.target.closest("[data-code]")?.dataset.code;
    const reach = (REACH_PX * view.length) / plot.clientWidth;
    const away = (bout) => Math.max(bout.start - second, second - bout.end, 0);
    const near = timeline.bouts.filter((bout) => String(bout.code) === code && away(bout) <= reach);
    return near.sort((a, b) => away(a) - away(b))[0] ?? boutAt(second);
  }

  /** The start and end of the drag that has reached this event, if it is one. A finger scrolls the page instead. */
  function dragged(event) {
    if (pressed?.pointerType !== "mouse" || Math.abs(event.clientX - pressed.clientX) < SHORTEST_DRAG_PX) return null;
    return [secondUnder(pressed), secondUnder(event)].sort((a, b) => a - b);
  }

  plot.addEventListener("pointerdown", (event) => (pressed = event.button ? null : event));
  plot.addEventListener("pointercancel", () => (pressed = null));
  plot.addEventListener("mousemove", (event) => describe(boutUnder(event) ?? chosen));
  plot.addEventListener("mouseleave", () => describe(chosen));
  document.addEventListener("pointermove", (event) => {
    const span = dragged(event);
    if (span) place(marker, ...span);
  });
  document.addEventListener("pointerup", (event) => {
    const span = dragged(event);
    if (span) zoom((span[0] + span[1]) / 2, span[1] - span[0]);
    else if (pressed) choose(boutUnder(pressed), secondUnder(pressed));
    pressed = null;
  });
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    choose(chosen ? timeline.bouts[chosen.index + step] : boutAt(view.start));
  });
  card.querySelector(".zoom").addEventListener("click", ({ target: { dataset } }) => {
    const isInView = chosen && shareAt(chosen.start) >= 0 && shareAt(chosen.end) <= 1;
    if (dataset.zoom) zoom(isInView ? (chosen.start + chosen.end) / 2 : middle(), view.length * dataset.zoom);
    if (dataset.pan) zoom(middle() + view.length * dataset.pan, view.length);
  });
  document.addEventListener("moment", ({ detail: { second } }) => choose(boutAt(second), second));
  new ResizeObserver(render).observe(plot);
}

document.querySelectorAll("[data-timeline]").forEach(run);
