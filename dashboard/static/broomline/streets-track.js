// A shift's track, coloured by activity. A stretch of the timeline lights up on it, and a click on it picks that moment.

import { dataOf, openMap } from "./streets-map.js";
import { themeColour } from "./theme.js";

const REACH_PX = 20;

const element = document.getElementById("track");
const { times, places, codes, colours, gapS, swept } = dataOf(element).track;
const { map } = await openMap(element, L.latLngBounds([...places, ...swept.flat()]));

/** The legs from one fix to the next for which `wanted(index)` holds, joined into lines. No line crosses a gap. */
function lines(wanted) {
  const found = [];
  let last;
  for (let index = 0; index < times.length - 1; index++) {
    if (!wanted(index) || times[index + 1] - times[index] > gapS) continue;
    if (last !== index - 1) found.push([places[index]]);
    found.at(-1).push(places[index + 1]);
    last = index;
  }
  return found;
}

const underlay = { interactive: false, opacity: 0.35 };
L.polyline(swept, { ...underlay, color: themeColour("swept"), weight: 12, lineCap: "butt" }).addTo(map);
const highlight = L.polyline([], { ...underlay, color: themeColour("ink"), weight: 11 }).addTo(map);
for (const [code, color] of Object.entries(colours)) {
  const look = { color, weight: 3, interactive: false, dashArray: code < 0 ? "2 6" : undefined };
  L.polyline(lines((index) => codes[index] === Number(code)), look).addTo(map);
}

document.addEventListener("stretch", ({ detail: { start, end } }) => {
  const isWhole = start <= times[0] && end >= times.at(-1);
  const chosen = isWhole ? [] : lines((index) => times[index] < end && times[index + 1] > start);
  highlight.setLatLngs(chosen);
  element.dataset.highlighted = chosen.flat().length;
  if (chosen.length && !map.getBounds().contains(highlight.getBounds())) {
    map.fitBounds(highlight.getBounds(), { maxZoom: map.getZoom() });
  }
});

map.on("click", ({ containerPoint }) => {
  const distances = places.map((place) => map.latLngToContainerPoint(place).distanceTo(containerPoint));
  const least = Math.min(...distances);
  if (least > REACH_PX) return;
  document.dispatchEvent(new CustomEvent("moment", { detail: { second: times[distances.indexOf(least)] } }));
});
