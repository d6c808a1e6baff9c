// An emergency's map: the newest place, with a ring for how far out it may be, and the way there.
// The page fetches the route again and again, and the map follows it.

import { openMap } from "./streets-map.js";
import { themeColour } from "./theme.js";

const SHOWN_M = 400;

const section = document.getElementById("whereabouts");
const marks = L.layerGroup();
let opening;
let drawnRoute;

async function draw() {
  const json = document.getElementById("route").textContent;
  const route = JSON.parse(json); // of latitude, longitude and accuracy in metres
  if (!route.length || json === drawnRoute) return;
  drawnRoute = json;
  section.hidden = false;

  const [lat, lon, accuracyM] = route.at(-1);
  const place = L.latLng(lat, lon);
  opening ??= openMap(section.querySelector(".map"), place.toBounds(Math.max(SHOWN_M, 3 * accuracyM)));
  const { map } = await opening;
  const color = themeColour("bad");
  marks.clearLayers().addTo(map);
  L.polyline(route.map((point) => point.slice(0, 2)), { color, weight: 2, dashArray: "2 5" }).addTo(marks);
  if (accuracyM) L.circle(place, { radius: accuracyM, color, weight: 1 }).addTo(marks);
  L.circleMarker(place, { radius: 7, color: themeColour("card"), fillColor: color, fillOpacity: 1 }).addTo(marks);
  map.panInside(place, { padding: [40, 40] });
}

document.addEventListener("refreshed", draw);
draw();
