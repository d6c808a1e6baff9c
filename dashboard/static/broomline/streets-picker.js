// Choosing segments for a form: by clicking them, by drawing round them, or by a street's name.

import { dataOf, openMap, project } from "./streets-map.js";
import { themeColour } from "./theme.js";

const element = document.getElementById("map");
const tools = document.getElementById("picker");
const field = document.querySelector("[name=segments]");
const { map, layer } = await openMap(element);
const { streets } = layer;
const choosable = dataOf(element).choosable && new Set(dataOf(element).choosable);
const history = [];

function mayChoose(segment) {
  return streets.inUse[segment] && (!choosable || choosable.has(segment));
}

function show(segments) {
  layer.chosen = new Set(segments);
  layer.repaint();
  field.value = [...layer.chosen].join();
  const metres = [...layer.chosen].reduce((sum, segment) => sum + streets.metres[segment], 0);
  tools.querySelector("output").value = (metres / 1000).toFixed(2);
  tools.querySelector("[data-undo]").disabled = !history.length;
}

function change(segments, adding) {
  const changed = new Set(segments.filter(mayChoose));
  history.push(layer.chosen);
  show(adding ? [...layer.chosen, ...changed] : [...layer.chosen].filter((segment) => !changed.has(segment)));
}

function tool() {
  return tools.querySelector("[name=tool]:checked").value;
}

/** Whether a point is inside a ring, by the even-odd rule. */
function isInside([x, y], ring) {
  let inside = false;
  ring.forEach(([x0, y0], index) => {
    const [x1, y1] = ring.at(index - 1);
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
  });
  return inside;
}

function segmentsInside(outline) {
  const ring = outline.getLatLngs()[0].map(project);
  const bounds = outline.getBounds();
  const candidates = streets.within(...project(bounds.getNorthWest()), ...project(bounds.getSouthEast()));
  return candidates.filter((segment) => isInside(streets.middleOf(segment), ring));
}

map.doubleClickZoom.disable(); // two quick clicks choose two streets
map.on("click", ({ latlng }) => {
  const segment = streets.clicked(latlng, map.getZoom());
  if (tool() === "click" && segment !== undefined) change([segment], !layer.chosen.has(segment));
});

let outline;
element.addEventListener("pointerdown", (event) => {
  if (tool() === "click" || !event.isPrimary || event.target.closest(".leaflet-control")) return;
  element.setPointerCapture(event.pointerId);
  outline = L.polygon([map.mouseEventToLatLng(event)], { color: themeColour("focus"), weight: 2 }).addTo(map);
});
element.addEventListener("pointermove", (event) => event.isPrimary && outline?.addLatLng(map.mouseEventToLatLng(event)));
for (const type of ["pointerup", "pointercancel"]) {
  element.addEventListener(type, () => {
    if (outline && type === "pointerup") change(segmentsInside(outline), tool() === "add");
    outline?.remove();
    outline = undefined;
  });
}

function takeTool() {
  map.dragging[tool() === "click" ? "enable" : "disable"]();
  element.classList.toggle("drawing", tool() !== "click");
}

function addByName() {
  const input = tools.querySelector("[type=search]");
  const folded = (text) => text.normalize("NFKC").trim().toLowerCase();
  const wanted = streets.names.map((name) => name && folded(name) === folded(input.value));
  const segments = [...streets.street.keys()].filter((segment) => wanted[streets.street[segment]] && mayChoose(segment));
  input.setCustomValidity(segments.length ? "" : input.dataset.unknown);
  if (!input.reportValidity()) return;
  change(segments, true);
  input.value = "";
}

function suggestNames({ target: input }) {
  input.setCustomValidity("");
  const typed = input.value.trim().toLowerCase();
  const names = streets.names.filter((name) => typed && name.toLowerCase().includes(typed));
  input.list.replaceChildren(...names.slice(0, 12).map((name) => new Option(name)));
}

tools.addEventListener("change", takeTool);
tools.addEventListener("submit", (event) => {
  event.preventDefault();
  addByName();
});
tools.querySelector("[type=search]").addEventListener("input", suggestNames);
tools.querySelector("[data-undo]").addEventListener("click", () => show(history.pop()));
tools.querySelector("[data-all]")?.addEventListener("click", () => change([...choosable], true));
takeTool();
show(field.value.split(",").filter(Boolean).map(Number).filter(mayChoose));
tools.inert = false;
