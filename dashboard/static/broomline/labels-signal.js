// A shift's raw signal. It is loaded an hour at a time and kept whole, so that zooming never waits for the server.

// As dashboard/labels/labelling.py writes it: a byte for each of x, y and z, RATE times a second.
const RATE = 25;
const TILE_S = 3600;
const NO_SAMPLE = -128;
const FULL_SCALE = 80; // 2.5 g

export class Signal {
  constructor(start, end) {
    this.start = start;
    this.seconds = end - start;
    this.samples = new Int8Array(this.seconds * RATE * 3).fill(NO_SAMPLE);
    // Each second's extremes, which stand in for its samples when a pixel holds a second or more.
    this.lows = new Int8Array(this.seconds * 3).fill(NO_SAMPLE);
    this.highs = this.lows.slice();
  }

  // Loads the hours nearest to `firstAt` first, and calls `loaded` after each.
  async load(url, firstAt, loaded) {
    const distance = (hour) => Math.abs(this.start + (hour + 0.5) * TILE_S - firstAt);
    const hours = Array.from({ length: Math.ceil(this.seconds / TILE_S) }, (_, hour) => hour);
    for (const hour of hours.sort((a, b) => distance(a) - distance(b))) {
      const response = await fetch(`${url}?hour=${hour}`, { redirect: "error", headers: { "X-Refresh": "signal" } });
      if (!response.ok) throw new Error(response.statusText);
      this.#add(hour * TILE_S, new Int8Array(await response.arrayBuffer()));
      loaded();
    }
  }

  #add(first, tile) {
    const at = first * RATE * 3;
    this.samples.set(tile.subarray(0, this.samples.length - at), at);
    for (let second = first; second < Math.min(first + TILE_S, this.seconds); second++) {
      for (let axis = 0; axis < 3; axis++) {
        const found = extremes(this.samples, this.samples, second * RATE, (second + 1) * RATE, axis);
        if (found) [this.lows[second * 3 + axis], this.highs[second * 3 + axis]] = found;
      }
    }
  }

  // One axis from `from` to `to`, into a box whose top left corner is the origin.
  draw(pen, axis, from, to, width, height) {
    const y = (value) => (height / 2) * (1 - Math.max(-1, Math.min(1, value / FULL_SCALE)));
    const coarse = (to - from) / width >= 1;
    const [lows, highs, rate] = coarse ? [this.lows, this.highs, 1] : [this.samples, this.samples, RATE];
    const first = (from - this.start) * rate;
    const step = ((to - from) * rate) / width; // values to a pixel
    if (step >= 1) {
      for (let x = 0; x < width; x++) {
        const found = extremes(lows, highs, Math.floor(first + x * step), Math.floor(first + (x + 1) * step) + 1, axis);
        if (found) pen.fillRect(x, y(found[1]), 1, Math.max(y(found[0]) - y(found[1]), 1));
      }
      return;
    }
    pen.beginPath();
    let penIsDown = false;
    for (let index = Math.floor(first); index <= first + step * width; index++) {
      const value = lows[index * 3 + axis];
      if (value > NO_SAMPLE) pen[penIsDown ? "lineTo" : "moveTo"]((index - first) / step, y(value));
      penIsDown = value > NO_SAMPLE;
    }
    pen.stroke();
  }
}

// The lowest and highest value of one axis from `first` up to `last`, or null if there is none.
function extremes(lows, highs, first, last, axis) {
  let low = 127;
  let high = NO_SAMPLE;
  for (let at = first * 3 + axis; at < last * 3; at += 3) {
    if (lows[at] > NO_SAMPLE) {
      low = Math.min(low, lows[at]);
      high = Math.max(high, highs[at]);
    }
  }
  return high > NO_SAMPLE ? [low, high] : null;
}
