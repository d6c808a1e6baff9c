// The raw samples behind a bout.

import { draw } from "./charts.js";
import { themeColour } from "./theme.js";

const LONGEST_S = 60; // of a longer bout, the part around the click
const AXES = { x: themeColour("ink"), y: themeColour("focus"), z: themeColour("attention") };
const MARGIN_PX = 90;

export async function showSignal(panel, timeline, bout, around, texts) {
  const start = Math.max(bout.start, Math.min(Math.round(around - LONGEST_S / 2), bout.end - LONGEST_S));
  const end = Math.min(bout.end, start + LONGEST_S);
  const [title, chart] = panel.children;
  const address = `${timeline.signal}?start=${start}&end=${end}`;
  panel.dataset.address = address;
  const samples = await fetch(address).then((response) => response.json()).catch(() => ({}));
  if (panel.dataset.address !== address) return; // a later click overtook this one

  panel.hidden = false;
  chart.hidden = !samples.seconds?.length;
  if (chart.hidden) {
    title.textContent = samples.seconds ? texts.noSamples : texts.failed;
    return;
  }
  title.textContent = `${texts.raw}, ${timeline.clock.text(start)}–${timeline.clock.text(end)}`;
  const ticks = timeline.clock.ticks([start, end], chart.clientWidth - MARGIN_PX);
  await draw(chart, figure(samples, start, end, ticks)).catch(() => (title.textContent = texts.failed));
}

function figure(samples, start, end, ticks) {
  const x = samples.seconds.map((second) => start + second);
  const data = Object.entries(AXES).map(([name, color], axis) => {
    const y = samples.mg[axis].map((mg) => mg / 1000);
    return { name, x, y, mode: "lines", line: { color, width: 1 }, hoverinfo: "y+name" };
  });
  const xaxis = {
    range: [start, end],
    tickvals: ticks.map((tick) => tick.second),
    ticktext: ticks.map((tick) => tick.label),
    fixedrange: true,
  };
  const yaxis = { ticksuffix: " g", fixedrange: true };
  const legend = { x: 1, xanchor: "right", y: 1, yanchor: "bottom" };
  return { data, layout: { height: 220, dragmode: false, legend, xaxis, yaxis } };
}
