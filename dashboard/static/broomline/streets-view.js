// A map to look at: a click names a street and leads to its look-up, and workers show where they last were.

import { dataOf, openMap } from "./streets-map.js";
import { themeColour } from "./theme.js";

const element = document.getElementById("map");
const { map, layer } = await openMap(element);
const workers = L.layerGroup().addTo(map);

function withText(tag, textContent, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent, ...properties });
}

function showWorkers() {
  const look = { radius: 6, weight: 2, color: themeColour("card"), fillColor: themeColour("ink"), fillOpacity: 1 };
  workers.clearLayers();
  for (const { name, place, age } of dataOf(element).workers ?? []) {
    const label = withText("span", `${name} · ${age}`);
    L.circleMarker(place, look).bindTooltip(label, { permanent: true }).addTo(workers);
  }
}

map.on("click", ({ latlng }) => {
  const segment = layer?.streets.clicked(latlng, map.getZoom());
  const name = segment !== undefined && layer.streets.nameOf(segment);
  if (!name) return;
  const { lookUp } = dataOf(element);
  const href = `${lookUp}&q=${encodeURIComponent(name)}`;
  map.openPopup(lookUp ? withText("a", name, { href }) : withText("span", name), latlng, { closeButton: false });
});

document.addEventListener("refreshed", () => {
  layer?.setRuns(dataOf(element).runs);
  layer?.repaint();
  showWorkers();
});
showWorkers();
