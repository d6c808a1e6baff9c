// Draws the labeller. `scene` holds the shift, its signal and labels, the part in view, and the selection.

import { themeColour } from "./theme.js";

export const GUTTER = 52; // pixels left of the signal, for the rows' names
export const STRIP = 24; // the height of the model's row, and of the labels'
const INK = themeColour("ink");
const MUTED = themeColour("muted");
const LINE = themeColour("line");
const GROUND = themeColour("ground");
const PICKED = themeColour("focus");
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800];

export function drawSignal(canvas, scene) {
  const { pen, width, height } = begin(canvas);
  const [from, to] = scene.view;
  const x = (second) => ((second - from) / (to - from)) * width;
  const top = 2 * STRIP + 4;
  const bottom = height - 20;
  const lane = (bottom - top) / 3; // the height of one axis
  pen.fillStyle = MUTED;
  pen.fillText(canvas.dataset.model, -GUTTER, STRIP / 2);
  pen.fillText(canvas.dataset.labels, -GUTTER, STRIP * 1.5);
  ["x", "y", "z"].forEach((name, axis) => pen.fillText(name, -GUTTER, top + lane * (axis + 0.5)));
  pen.rect(0, 0, width, height);
  pen.clip();

  // The time axis
  const step = TICKS_S.find((seconds) => x(from + seconds) > 76) ?? TICKS_S.at(-1);
  for (let tick = Math.ceil((from + scene.offset) / step) * step - scene.offset; tick < to; tick += step) {
    box(pen, LINE, Math.round(x(tick)), top, 1, bottom - top + 4);
    const text = scene.time(tick).slice(0, step < 60 ? 8 : 5);
    pen.fillStyle = MUTED;
    if (x(tick) + 3 + pen.measureText(text).width < width) pen.fillText(text, x(tick) + 3, height - 9);
  }

  strip(pen, scene.bouts, scene.states, x, width, 0, STRIP - 3, 0.55);
  strip(pen, scene.labels, scene.states, x, width, STRIP, STRIP - 3, 1);
  for (let axis = 0; axis < 3; axis++) {
    pen.save();
    pen.translate(0, top + lane * axis);
    box(pen, LINE, 0, Math.round(lane), width, 1);
    pen.fillStyle = pen.strokeStyle = MUTED;
    scene.signal.draw(pen, axis, from, to, width, lane);
    pen.restore();
  }

  // The dotted line in the middle
  for (let y = top; y < bottom; y += 6) box(pen, MUTED, Math.round(width / 2), y, 1, 2);
  if (scene.selection) frame(pen, ...scene.selection.map(x), bottom, PICKED);
}

export function drawOverview(canvas, scene) {
  const { pen, width, height } = begin(canvas);
  const x = (second) => ((second - scene.start) / (scene.end - scene.start)) * width;
  strip(pen, scene.labels, scene.states, x, width, 4, height - 8, 1, false);
  frame(pen, ...scene.view.map(x), height, MUTED);
}

// Clears the canvas at the screen's resolution, and puts the origin right of the gutter.
function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = canvas.getContext("2d");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(GUTTER, 0);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  return { pen, width: width - GUTTER, height };
}

// Only activities are filled with a colour, so that nothing else can pass for one.
function strip(pen, stretches, states, x, width, top, height, opacity, titled = true) {
  box(pen, GROUND, 0, top, width, height);
  for (const [start, end, code] of stretches) {
    const left = Math.max(x(start), 0);
    const length = Math.min(x(end), width) - left;
    const state = states[code];
    if (length <= 0 || !state) continue;
    pen.globalAlpha = opacity;
    if (state.kind) box(pen, state.colour, left, top, Math.max(length, 1), height);
    pen.globalAlpha = 1;
    const room = titled && length > 30 && pen.measureText(state.title).width + 8;
    if (room && room + 6 < length) {
      box(pen, `${themeColour("card")}d9`, left + 3, top + 3, room, height - 6);
      pen.fillStyle = INK;
      pen.fillText(state.title, left + 7, top + height / 2 + 1);
    }
  }
}

function frame(pen, left, right, height, colour) {
  box(pen, `${colour}22`, left, 0, right - left, height);
  box(pen, colour, left, 0, 1.5, height);
  box(pen, colour, right - 1.5, 0, 1.5, height);
}

function box(pen, colour, ...place) {
  pen.fillStyle = colour;
  pen.fillRect(...place);
}
