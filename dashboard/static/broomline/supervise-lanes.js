// The timeline's figure: the whole shift in one band, then a lane for each state.

const BAND = 1.6; // the top band's height, in lanes
const GREY = "#e5e7eb";

// All of a trace's boxes are one outline, so thousands of bouts cost the browser a handful of shapes.
function boxes(spans, [first, last], least, top, bottom) {
  const x = [], y = [];
  for (const { start, end } of spans) {
    if (end < first || start > last) continue;
    const right = Math.min(Math.max(end, start + least), last);
    if (start <= x.at(-1)) {
      x.fill(Math.max(right, x.at(-1)), -2);
    } else {
      x.push(Math.max(start, first), Math.max(start, first), right, right);
      y.push(bottom, top, top, bottom);
    }
  }
  return { x, y, type: "scatter", mode: "none", fill: "toself", hoverinfo: "skip", line: { simplify: false } };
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
  const pixels = element.clientWidth - (narrow ? 0 : 150);
  const least = (view[1] - view[0]) / pixels; // in its own lane, no bout is thinner than a pixel
  const inset = narrow ? [0.5, 0.95] : [0.15, 0.85];
  const data = timeline.lanes.flatMap((lane, row) => {
    const look = { name: lane.label, ...fill(lane) };
    const own = { ...boxes(lane.spans, view, least, BAND + row + inset[0], BAND + row + inset[1]), ...look };
    return lane.code === undefined ? [own] : [{ ...boxes(lane.spans, view, 0, 0.1, BAND - 0.25), ...look }, own];
  });
  const column = ([x0, x1], look) => ({ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, line: { width: 0 }, ...look });
  const note = { showarrow: false, font: { size: 11, color: "#59636f" }, borderpad: 0 };
  const breaks = timeline.breaks.filter(([start, end]) => start < view[1] && end > view[0]);
  const layout = {
    width: element.clientWidth,
    height: element.clientHeight,
    margin: { l: narrow ? 2 : 8, r: narrow ? 2 : 18, t: 16, b: 22 },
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
      ...breaks.map((span) => column(span, { fillcolor: "#e5f1ee", layer: "below" })),
      ...(chosen ? [column([chosen.start, chosen.end], { fillcolor: "#1f293718", line: { width: 1, color: "#1f2937" } })] : []),
    ],
    annotations: [
      ...breaks.map(([start, end]) => ({ ...note, text: texts.plannedBreak, x: (start + end) / 2, yref: "paper", y: 1, yanchor: "bottom" })),
      ...(narrow ? timeline.lanes : []).map((lane, row) => ({ ...note, text: lane.label, xref: "paper", x: 0, xanchor: "left", y: BAND + row + 0.27 })),
    ],
  };
  return { data, layout };
}
