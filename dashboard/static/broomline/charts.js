// Draws every {% chart %}, and tells the page with a "drawn" event on the chart's element.

import { themeColour } from "./theme.js";

const LAYOUT = {
  font: { family: "system-ui, sans-serif", size: 12, color: themeColour("ink") },
  margin: { l: 8, r: 8, t: 8, b: 8 },
  paper_bgcolor: "transparent",
  plot_bgcolor: "transparent",
  legend: { orientation: "h" },
  xaxis: { automargin: true, gridcolor: themeColour("line"), zeroline: false },
  yaxis: { automargin: true, gridcolor: themeColour("line"), zeroline: false },
};

export function draw(element, { data, layout }, options = {}) {
  const config = { responsive: true, displayModeBar: false, ...options };
  return Plotly.react(element, data, { height: 300, ...layout, template: { layout: LAYOUT } }, config);
}

function drawAll() {
  for (const element of document.querySelectorAll("[data-figure]:not(.js-plotly-plot)")) {
    const figure = JSON.parse(document.getElementById(element.dataset.figure).textContent);
    draw(element, figure).then(() => element.dispatchEvent(new Event("drawn", { bubbles: true })));
  }
}

document.addEventListener("DOMContentLoaded", drawAll);
document.addEventListener("refreshed", drawAll);
