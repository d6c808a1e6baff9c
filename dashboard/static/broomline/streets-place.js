// Draws every {% place_map %}: one place, with a ring for how far out it may be.

import { dataOf, openMap } from "./streets-map.js";
import { themeColour } from "./theme.js";

const SHOWN_M = 400;

async function draw(element) {
  const { place, accuracyM } = dataOf(element);
  const { map } = await openMap(element, L.latLng(place).toBounds(Math.max(SHOWN_M, 3 * accuracyM)));
  const color = themeColour("bad");
  if (accuracyM) L.circle(place, { radius: accuracyM, color, weight: 1 }).addTo(map);
  L.circleMarker(place, { radius: 7, color: themeColour("card"), fillColor: color, fillOpacity: 1 }).addTo(map);
}

function drawAll() {
  document.querySelectorAll("[data-place-map] .map:empty").forEach(draw);
}

document.addEventListener("refreshed", drawAll);
drawAll();
