// A Leaflet map of a site's own streets. The page's legend says how each look is drawn, so the two cannot differ.
//
// Leaflet makes an object of every point of a polyline, which is too slow for a city on a phone. The streets are
// therefore kept in typed arrays and drawn on canvas tiles.

import { themeColour } from "./theme.js";

const SLOTS = 32; // of a segment; see streets/cover.py
const NO_LOOK = 6;
const TILE_PX = 512;
const CLOSEST_ZOOM = 19;
const DASHES_FROM_ZOOM = 14; // further out, a dash would be longer than a street
const NAMES_FROM_ZOOM = 16;
const REACH_PX = 14; // by which a click may miss a street

/** Web Mercator, from 0 to 1 across the world. */
export function project({ lat, lng }) {
  return [lng / 360 + 0.5, 0.5 - Math.atanh(Math.sin((lat * Math.PI) / 180)) / (2 * Math.PI)];
}

/** The lines of Town.drawing, projected. */
class Streets {
  constructor({ pointCounts, steps, metres, inUse, street, names }) {
    Object.assign(this, { metres, inUse, street, names, count: pointCounts.length });
    this.firstPoint = new Uint32Array(this.count + 1);
    this.x = new Float64Array(steps.length / 2);
    this.y = new Float64Array(steps.length / 2);
    this.boxes = new Float64Array(4 * this.count); // left, top, right and bottom of each segment
    const place = { lng: 0, lat: 0 };
    let point = 0;
    for (let segment = 0; segment < this.count; segment++) {
      let [left, top, right, bottom] = [1, 1, 0, 0];
      for (const end = point + pointCounts[segment]; point < end; point++) {
        place.lng += steps[2 * point] / 1e6;
        place.lat += steps[2 * point + 1] / 1e6;
        const [x, y] = project(place);
        this.x[point] = x;
        this.y[point] = y;
        left = Math.min(left, x);
        top = Math.min(top, y);
        right = Math.max(right, x);
        bottom = Math.max(bottom, y);
      }
      this.firstPoint[segment + 1] = point;
      this.boxes.set([left, top, right, bottom], 4 * segment);
    }
  }

  nameOf(segment) {
    return this.names[this.street[segment]];
  }

  /** The segments that may reach into a rectangle. */
  within(left, top, right, bottom) {
    const { boxes } = this;
    const found = [];
    for (let segment = 0, at = 0; segment < this.count; segment++, at += 4) {
      const overlaps = boxes[at] <= right && boxes[at + 1] <= bottom && boxes[at + 2] >= left && boxes[at + 3] >= top;
      if (overlaps) found.push(segment);
    }
    return found;
  }

  /** Call `visit(x, y, isFirst)` for the points of a segment, between two shares of its length. */
  trace(segment, from, to, visit) {
    const { x, y } = this;
    const first = this.firstPoint[segment];
    const last = this.firstPoint[segment + 1] - 1;
    if (from === 0 && to === 1) {
      for (let point = first; point <= last; point++) visit(x[point], y[point], point === first);
      return;
    }
    const leg = (point) => Math.sqrt((x[point + 1] - x[point]) ** 2 + (y[point + 1] - y[point]) ** 2);
    let length = 0;
    for (let point = first; point < last; point++) length += leg(point);
    let begun = false;
    for (let point = first, before = 0; point < last && before <= to * length; before += leg(point++)) {
      if (before + leg(point) < from * length || !leg(point)) continue;
      for (const share of begun ? [to] : [from, to]) {
        const part = Math.min(Math.max((share * length - before) / leg(point), 0), 1);
        visit(x[point] + part * (x[point + 1] - x[point]), y[point] + part * (y[point + 1] - y[point]), !begun);
        begun = true;
      }
    }
  }

  middleOf(segment) {
    let middle;
    this.trace(segment, 0.5, 0.5, (x, y) => (middle = [x, y]));
    return middle ?? [this.x[this.firstPoint[segment]], this.y[this.firstPoint[segment]]];
  }

  /** The segment in use that is nearest to a click, if any is near. */
  clicked(latlng, zoom) {
    const worldPx = 256 * 2 ** zoom;
    const [x, y] = project(latlng);
    const reach = REACH_PX / worldPx;
    const inPixels = (point) => L.point((this.x[point] - x) * worldPx, (this.y[point] - y) * worldPx);
    let nearest;
    let least = REACH_PX;
    for (const segment of this.within(x - reach, y - reach, x + reach, y + reach)) {
      for (let point = this.firstPoint[segment] + 1; point < this.firstPoint[segment + 1]; point++) {
        const distance = L.LineUtil.pointToSegmentDistance(L.point(0, 0), inPixels(point - 1), inPixels(point));
        if (distance < least && this.inUse[segment]) [nearest, least] = [segment, distance];
      }
    }
    return nearest;
  }
}

/** How a sample line of the legend is drawn. */
function penOf(line) {
  const { stroke, strokeWidth, strokeDasharray } = getComputedStyle(line);
  const dashes = strokeDasharray === "none" ? [] : strokeDasharray.split(",").map(parseFloat);
  return { colour: stroke, width: parseFloat(strokeWidth), dashes };
}

const StreetLayer = L.GridLayer.extend({
  options: { tileSize: TILE_PX, maxZoom: CLOSEST_ZOOM, updateWhenZooming: false, keepBuffer: 1, zIndex: 2 },

  initialize(streets, legend, withNames) {
    Object.assign(this, { streets, legend, withNames, chosen: new Set() });
    this.setRuns("");
  },

  /** Take a byte for each run of slots: its look in the upper three bits, and its last slot in the lower five. */
  setRuns(base64) {
    this.runs = atob(base64);
    this.firstRun = new Uint32Array(this.streets.count + 1);
    for (let run = 0, segment = 0; run < this.runs.length && segment < this.streets.count; run++) {
      if (this.runs.charCodeAt(run) % SLOTS === SLOTS - 1) this.firstRun[++segment] = run + 1;
    }
  },

  /** Draw the tiles again in place, without the flicker of new ones. */
  repaint() {
    for (const canvas of this.getContainer()?.querySelectorAll("canvas") ?? []) this.paint(canvas);
  },

  createTile(coords) {
    return this.paint(Object.assign(document.createElement("canvas"), { coords }));
  },

  paint(canvas) {
    const { streets } = this;
    const { x: column, y: row, z: zoom } = canvas.coords;
    const sharpness = Math.min(devicePixelRatio, 2);
    canvas.width = canvas.height = TILE_PX * sharpness;
    const context = canvas.getContext("2d");
    context.scale(sharpness, sharpness);

    const worldPx = 256 * 2 ** zoom;
    const [left, top] = [column * TILE_PX, row * TILE_PX];
    const margin = 12;
    const edges = [left - margin, top - margin, left + TILE_PX + margin, top + TILE_PX + margin];
    const segments = streets.within(...edges.map((edge) => edge / worldPx));
    const inTile = (x, y) => [x * worldPx - left, y * worldPx - top];

    const thinning = Math.min(Math.max((zoom - 11) / 5, 0.2), 1.3);
    for (const [pen, stretches] of this.stretchesByPen(segments)) {
      context.strokeStyle = pen.colour;
      context.lineWidth = Math.max(pen.width * thinning, 1 / sharpness);
      context.lineJoin = zoom < DASHES_FROM_ZOOM ? "bevel" : "round";
      context.setLineDash(zoom < DASHES_FROM_ZOOM ? [] : pen.dashes);
      const visit = (x, y, isFirst) => context[isFirst ? "moveTo" : "lineTo"](x * worldPx - left, y * worldPx - top);
      // Canvas takes much longer over one path of a thousand lines than over many short paths.
      for (let first = 0; first < stretches.length; first += 48) {
        context.beginPath();
        for (let at = first; at < Math.min(first + 48, stretches.length); at += 3) {
          streets.trace(stretches[at], stretches[at + 1], stretches[at + 2], visit);
        }
        context.stroke();
      }
    }
    if (this.withNames && zoom >= NAMES_FROM_ZOOM) this.writeNames(context, segments, inTile);
    return canvas;
  },

  /** For each pen, from the bottom up, a flat list of segment, from and to. */
  stretchesByPen(segments) {
    const plain = [];
    const chosen = [];
    const byLook = Array.from({ length: NO_LOOK }, () => []);
    for (const segment of segments) {
      if (this.chosen.has(segment)) chosen.push(segment, 0, 1);
      if (!this.runs && this.streets.inUse[segment]) plain.push(segment, 0, 1);
      for (let run = this.firstRun[segment], from = 0; run < this.firstRun[segment + 1]; run++) {
        const code = this.runs.charCodeAt(run);
        const to = ((code % SLOTS) + 1) / SLOTS;
        const look = Math.floor(code / SLOTS);
        if (look < NO_LOOK) byLook[look].push(segment, from, to);
        else if (this.streets.inUse[segment]) plain.push(segment, from, to);
        from = to;
      }
    }
    const pens = [[{ colour: themeColour("edge"), width: 1.5, dashes: [] }, plain]];
    for (const [look, stretches] of [...[...byLook.entries()].reverse(), ["chosen", chosen]]) {
      const sample = this.legend?.querySelector(`[data-look="${look}"] line`);
      pens.push([sample ? penOf(sample) : pens[0][0], stretches]);
    }
    return pens;
  },

  /** Without a tile server, names are all there is to find one's way by. Each goes beside a segment that is longer. */
  writeNames(context, segments, inTile) {
    const { streets } = this;
    Object.assign(context, { font: "11px system-ui, sans-serif", textAlign: "center", fillStyle: themeColour("muted") });
    const written = new Set();
    for (const segment of segments) {
      const name = streets.nameOf(segment);
      if (!name || !streets.inUse[segment] || written.has(name)) continue;
      const ends = [streets.firstPoint[segment], streets.firstPoint[segment + 1] - 1];
      const [[x0, y0], [x1, y1]] = ends.map((point) => inTile(streets.x[point], streets.y[point]));
      const [x, y] = inTile(...streets.middleOf(segment));
      const width = context.measureText(name).width;
      const fitsTile = Math.min(x, y, TILE_PX - x, TILE_PX - y) > width / 2;
      if (!fitsTile || Math.hypot(x1 - x0, y1 - y0) < 0.7 * width) continue;
      written.add(name);
      context.save();
      context.translate(x, y);
      context.rotate(Math.atan((y1 - y0) / (x1 - x0)));
      context.fillText(name, 0, -6);
      context.restore();
    }
  },
});

/** What the server put beside a map. A page that refreshes itself replaces it. */
export function dataOf(element) {
  return JSON.parse(document.getElementById(`${element.id}-data`).textContent);
}

/** Draw the map of a streets/map_box.html. Gives the Leaflet map and, where there are streets, their layer. */
export async function openMap(element, bounds) {
  const data = dataOf(element);
  const map = L.map(element, { preferCanvas: true, maxZoom: CLOSEST_ZOOM, zoomControl: false, fadeAnimation: false, zoomSnap: 0.25 });
  L.control.zoom({ zoomInTitle: element.dataset.zoomIn, zoomOutTitle: element.dataset.zoomOut }).addTo(map);
  L.control.scale({ imperial: false, position: "topright" }).addTo(map); // on a phone, the credit fills the foot
  map.attributionControl.setPrefix(false);
  data.credits.forEach((credit) => map.attributionControl.addAttribution(credit));
  map.fitBounds(bounds ?? data.bounds, { padding: [16, 16], maxZoom: 17 });
  if (data.tiles) L.tileLayer(data.tiles, { maxZoom: CLOSEST_ZOOM, opacity: 0.5, referrerPolicy: "origin" }).addTo(map);
  new ResizeObserver(() => map.invalidateSize()).observe(element);

  let layer;
  if (data.drawing) {
    try {
      const streets = new Streets(await (await fetch(data.drawing)).json());
      layer = new StreetLayer(streets, element.parentElement.querySelector(".map-legend"), !data.tiles);
      layer.setRuns(data.runs);
      layer.addTo(map);
      // Paper is white, whatever the screen's theme.
      for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).onchange = () => layer.repaint();
    } catch {
      element.parentElement.querySelector(".map-failure").hidden = false;
    }
  }
  element.leaflet = map;
  element.dataset.drawn = "";
  return { map, layer };
}
