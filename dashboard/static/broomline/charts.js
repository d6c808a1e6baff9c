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

let loading;

/** Plotly is over a megabyte, so it is fetched only for the first chart that is drawn. */
function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = document.querySelector("[data-plotly]").dataset.plotly;
    script.onload = resolve;
    script.onerror = () => {
      loading = null; // the next chart tries again
      reject(new Error("Plotly could not be fetched."));
    };
    document.head.append(script);
  });
  return loading;
}

export async function draw(element, { data, layout }) {
  await loadPlotly();
  const config = { responsive: true, displayModeBar: false };
  return Plotly.react(element, data, { height: 300, ...layout, template: { layout: LAYOUT } }, config);
}

async function drawFigure(element) {
  await draw(element, JSON.parse(document.getElementById(element.dataset.figure).textContent));
  element.dispatchEvent(new Event("drawn", { bubbles: true }));
}

const whenInSight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    whenInSight.unobserve(target);
    drawFigure(target);
  }
});

/** A phone spends its data and its battery only on a chart that is scrolled to. */
function drawAll() {
  const isPhone = matchMedia("(pointer: coarse)").matches;
  for (const element of document.querySelectorAll("[data-figure]:not(.js-plotly-plot)")) {
    if (isPhone) whenInSight.observe(element);
    else drawFigure(element);
  }
}

addEventListener("load", drawAll);
document.addEventListener("refreshed", drawAll);
