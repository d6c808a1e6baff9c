// A shift's timeline: zoom it, and choose a bout. Either tells the page with a "stretch" event.

import { draw } from "./charts.js";
import { wallClock } from "./supervise-clock.js";
import { figure, laneAt } from "./supervise-lanes.js";
import { showSignal } from "./supervise-signal.js";
import { themeColour } from "./theme.js";

const SHORTEST_VIEW = 10; // seconds
const REACH = 6; // pixels by which a click may miss a bout in its lane

function read(card) {
  const data = JSON.parse(document.getElementById(card.dataset.timeline).textContent);
  const states = new Map(data.states.map((state) => [state.code, { ...state, spans: [] }]));
  const corrected = data.corrected.map(([start, end]) => ({ start, end })).sort((a, b) => a.start - b.start);
  let end = data.start;
  const bouts = data.lengths.map((length, index) => {
    const bout = { index, start: end, end: (end += length), state: states.get(data.codes[index]), percent: data.percents[index] };
    bout.corrected = corrected.some((span) => span.start < bout.end && bout.start < span.end);
    bout.state.spans.push(bout);
    return bout;
  });
  const lanes = [...states.values()];
  if (corrected.length) lanes.push({ label: card.dataset.corrected, colour: themeColour("ink"), spans: corrected });
  return { ...data, bouts, lanes, clock: wallClock(data.offsets) };
}

function announce(start, end) {
  document.dispatchEvent(new CustomEvent("stretch", { detail: { start: Math.floor(start), end: Math.ceil(end) } }));
}

async function run(card) {
  const timeline = read(card), texts = card.dataset;
  const chart = card.querySelector(".bouts"), readout = card.querySelector(".readout p"), hint = [...readout.childNodes];
  let view = [timeline.start, timeline.end], chosen;
  const render = () => draw(chart, figure(timeline, view, chosen, chart, texts), { doubleClick: false, showTips: false, responsive: false });

  function show(middle, length) {
    length = Math.min(Math.max(length, SHORTEST_VIEW), timeline.end - timeline.start);
    const start = Math.max(timeline.start, Math.min(middle - length / 2, timeline.end - length));
    view = [start, start + length];
    render();
  }

  function zoom(middle, length) {
    show(middle, length);
    announce(...view);
  }

  function describe(bout) {
    if (!bout) return readout.replaceChildren(...hint);
    const name = Object.assign(document.createElement("strong"), { textContent: bout.state.title });
    const standing = bout.corrected ? texts.corrected : bout.state.code >= 0 && `${texts.sure} ${bout.percent}%`;
    const facts = [`${timeline.clock.text(bout.start)}–${timeline.clock.text(bout.end)}`, standing];
    readout.replaceChildren(name, ...facts.filter(Boolean).map((fact) => ` · ${fact}`));
  }

  function choose(bout, around = bout?.start) {
    if (!bout) return;
    chosen = bout;
    show(bout.end < view[0] || bout.start > view[1] ? around : (view[0] + view[1]) / 2, view[1] - view[0]);
    describe(bout);
    announce(bout.start, bout.end);
    showSignal(card.querySelector(".signal"), timeline, bout, around, texts);
  }

  function under({ clientX, clientY }) {
    const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
    if (clientX < area.left || clientX > area.right) return [];
    const perPixel = (view[1] - view[0]) / area.width, second = view[0] + (clientX - area.left) * perPixel;
    const away = (bout) => Math.max(bout.start - second, second - bout.end, 0);
    const lane = laneAt(timeline, (clientY - area.top) / area.height);
    const near = lane?.code === undefined ? [] : lane.spans.filter((bout) => away(bout) <= REACH * perPixel);
    return [near.sort((a, b) => away(a) - away(b))[0] ?? timeline.bouts.find((bout) => !away(bout)), second];
  }

  await render();
  chart.on("plotly_relayout", ({ "xaxis.range[0]": first, "xaxis.range[1]": last }) => {
    if (first ?? last) zoom(((first ??= view[0]) + (last ??= view[1])) / 2, last - first);
  });
  chart.addEventListener("click", (event) => choose(...under(event)));
  chart.addEventListener("mousemove", (event) => describe(under(event)[0] ?? chosen));
  chart.addEventListener("mouseleave", () => describe(chosen));
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    choose(chosen ? timeline.bouts[chosen.index + step] : timeline.bouts.find((bout) => bout.end > view[0]));
  });
  card.querySelector(".zoom").addEventListener("click", ({ target: { dataset } }) => {
    const length = view[1] - view[0], middle = (view[0] + view[1]) / 2;
    const inView = chosen && chosen.start >= view[0] && chosen.end <= view[1];
    if (dataset.zoom) zoom(inView ? (chosen.start + chosen.end) / 2 : middle, length * dataset.zoom);
    if (dataset.pan) zoom(middle + length * dataset.pan, length);
  });
  let width = chart.clientWidth;
  new ResizeObserver(() => width !== (width = chart.clientWidth) && render()).observe(chart);
  chart.dispatchEvent(new Event("drawn", { bubbles: true }));
}

document.querySelectorAll("[data-timeline]").forEach(run);
