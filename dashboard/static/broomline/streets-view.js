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
  for (const { name, staffNumber, hasNamesake, place, age } of dataOf(element).workers ?? []) {
    const who = hasNamesake ? `${name} ${staffNumber}` : name;
    const label = withText("span", `${who} · ${age}`);
    const marker = L.circleMarker(place, look).bindTooltip(label, { permanent: true }).addTo(workers);
    marker.on("click", () => thinOutLabels(marker));
  }
  thinOutLabels();
}

function overlap(one, other) {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}

// Hide each label that would cover another. That of a `tapped` marker is sure to stay.
function thinOutLabels(tapped) {
  const markers = workers.getLayers().sort((one, other) => (other === tapped) - (one === tapped));
  const labels = markers.map((marker) => marker.getTooltip().getElement()).filter(Boolean);
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const taken = [];
  labels.forEach((label, index) => {
    const fits = !taken.some((box) => overlap(box, boxes[index]));
    if (fits) taken.push(boxes[index]);
    label.style.visibility = fits ? "" : "hidden";
  });
}

map.on("moveend", () => thinOutLabels());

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
