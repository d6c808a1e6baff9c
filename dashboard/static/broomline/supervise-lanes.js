// The timeline's figure: the whole shift in one band, then a lane for each state.

import { themeColour } from "./theme.js";

const BAND = 1.6; // the top band's height, in lanes
const LEVELS = 3;
const GREY = "#d5d9df";

// All of a trace's boxes are one outline, so thousands of bouts cost the browser a handful of shapes.
function boxes(spans, [first, last], top, bottom) {
  const x = [], y = [];
  for (const { start, end, height = 1 } of spans) {
    if (end <= first || start >= last) continue;
    const left = Math.max(start, first), right = Math.min(end, last), lid = bottom + (top - bottom) * height;
    x.push(left, left, right, right);
    y.push(bottom, lid, lid, bottom);
  }
  return { x, y, type: "scatter", mode: "none", fill: "toself", hoverinfo: "skip", line: { simplify: false } };
}

// Bouts too thin to see must neither vanish nor swell: each column is as high as the share of it that they fill.
function columns(spans, [first, last], count) {
  const width = (last - first) / count, seconds = new Float64Array(count), joined = [];
  for (const { start, end } of spans) {
    for (let n = Math.max(Math.floor((start - first) / width), 0); n < count && first + n * width < end; n++) {
      seconds[n] += Math.min(end, first + (n + 1) * width) - Math.max(start, first + n * width);
    }
  }
  const level = (n) => Math.ceil((seconds[n] / width) * LEVELS - 1e-4) / LEVELS;
  seconds.forEach((filled, n) => {
    let box = { start: first + n * width, end: first + (n + 1) * width, height: level(n) };
    if (box.height > 0 && box.height < 1) { // the edge of a long bout stays square
      if (level(n - 1) === 1) box = { ...box, end: box.start + filled, height: 1 };
      else if (level(n + 1) === 1) box = { ...box, start: box.end - filled, height: 1 };
    }
    const before = joined.at(-1);
    if (before?.height === box.height && before.end === box.start) before.end = box.end;
    else joined.push(box);
  });
  return joined.filter(({ height }) => height > 0);
}

function fill({ colour, pattern }) {
  if (!pattern) return { fillcolor: colour };
  const fillpattern = { shape: pattern, fgcolor: colour, bgcolor: GREY, fgopacity: 1, size: 5, solidity: 0.3 };
  return { fillcolor: GREY, fillpattern };
}

// The state whose lane is at this share of the chart's height, if any.
export function laneAt(timeline, share) {
  return timeline.lanes[Math.floor(share * (BAND + timeline.lanes.length) - BAND)];
}

export function figure(timeline, view, chosen, element, texts) {
  const narrow = element.clientWidth < 600;
  const pixels = Math.max(element.clientWidth - (narrow ? 36 : 180), 100);
  const inset = narrow ? [0.5, 0.95] : [0.15, 0.85];
  const data = timeline.lanes.flatMap((lane, row) => {
    const look = { name: lane.label, ...fill(lane) };
    const own = { ...boxes(columns(lane.spans, view, Math.ceil(pixels / 2)), view, BAND + row + inset[0], BAND + row + inset[1]), ...look };
    return lane.code === undefined ? [own] : [{ ...boxes(lane.spans, view, 0.1, BAND - 0.25), ...look }, own];
  });
  const column = ([x0, x1], look) => ({ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, line: { width: 0 }, ...look });
  const note = { showarrow: false, font: { size: 11, color: themeColour("muted") }, borderpad: 0 };
  const breaks = timeline.breaks.filter(([start, end]) => start < view[1] && end > view[0]);
  const layout = {
    width: element.clientWidth,
    height: element.clientHeight,
    margin: { l: narrow ? 18 : 8, r: 18, t: 16, b: 22 },
    showlegend: false,
    hovermode: false,
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
    xaxis: { ...timeline.clock.axis(view, pixels), automargin: false, ticklabeloverflow: "hide past div" },
    yaxis: {
      range: [BAND + timeline.lanes.length, 0],
      fixedrange: true,
      showgrid: false,
      showticklabels: !narrow,
      ticklabelstandoff: 8,
      tickvals: [BAND / 2, ...timeline.lanes.map((_, row) => BAND + row + 0.5)],
      ticktext: [`<b>${texts.all}</b>`, ...timeline.lanes.map((lane) => lane.label)],
    },
    shapes: [
      ...breaks.map((span) => column(span, { fillcolor: themeColour("brand-tint"), layer: "below" })),
      ...(chosen ? [column([chosen.start, chosen.end], { fillcolor: `${themeColour("ink")}18`, line: { width: 1, color: themeColour("ink") } })] : []),
    ],
    annotations: [
      ...breaks.map(([start, end]) => ({ ...note, text: texts.plannedBreak, x: (start + end) / 2, yref: "paper", y: 1, yanchor: "bottom" })),
      ...(narrow ? timeline.lanes : []).map((lane, row) => ({ ...note, text: lane.label, bgcolor: `${themeColour("card")}cc`, xref: "paper", x: 0, xanchor: "left", y: BAND + row + 0.27 })),
    ],
  };
  return { data, layout };
}
