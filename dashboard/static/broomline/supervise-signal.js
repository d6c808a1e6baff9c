// The raw samples behind a bout.

import { draw } from "./charts.js";
import { themeColour } from "./theme.js";

const LONGEST = 60; // seconds; of a longer bout, the part around the click
const AXES = [["x", themeColour("ink")], ["y", "#7c3aed"], ["z", "#94a3b8"]]; // none is an activity's colour

export async function showSignal(panel, timeline, bout, around, texts) {
  const start = Math.max(bout.start, Math.min(Math.round(around - LONGEST / 2), bout.end - LONGEST));
  const end = Math.min(bout.end, start + LONGEST);
  const [title, chart] = panel.children;
  const address = (panel.dataset.address = `${timeline.signal}?start=${start}&end=${end}`);
  const samples = await fetch(address).then((response) => response.json()).catch(() => ({}));
  if (panel.dataset.address !== address) return; // a later click overtook this one
  panel.hidden = false;
  chart.hidden = !samples.seconds?.length;
  if (chart.hidden) return (title.textContent = samples.seconds ? texts.noSamples : texts.failed);
  title.textContent = `${texts.raw}, ${timeline.clock.text(start)}–${timeline.clock.text(end)}`;
  const x = samples.seconds.map((second) => start + second);
  const data = AXES.map(([name, color], axis) => (
    { name, x, y: samples.mg[axis].map((mg) => mg / 1000), mode: "lines", line: { color, width: 1 }, hoverinfo: "skip" }
  ));
  const xaxis = { ...timeline.clock.axis([start, end], chart.clientWidth - 90), tickangle: "auto", fixedrange: true };
  const legend = { x: 1, xanchor: "right", y: 1, yanchor: "bottom" };
  draw(chart, { data, layout: { height: 220, dragmode: false, legend, xaxis, yaxis: { ticksuffix: " g", fixedrange: true } } });
}
