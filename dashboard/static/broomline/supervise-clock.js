// Plotly knows no time zones. So axes hold seconds since 1970, and their labels come from here.

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const QUARTER = 900;

// `offsets` says from which second on the wall clock is how far ahead of UTC.
export function wallClock(offsets) {
  const wall = (second) => second + (offsets.findLast(([from]) => from <= second) ?? offsets[0])[1];
  const text = (second, exact = true) => new Date(wall(second) * 1000).toISOString().slice(11, exact ? 19 : 16);

  function axis([start, end], pixels) {
    const step = STEPS.find((step) => ((end - start) / step) * 70 <= pixels) ?? STEPS.at(-1);
    const stride = Math.min(step, QUARTER);
    const tickvals = [];
    for (let second = Math.ceil(start / stride) * stride; second <= end; second += stride) {
      if (wall(second) % step === 0) tickvals.push(second);
    }
    return { range: [start, end], tickvals, ticktext: tickvals.map((second) => text(second, step < 60)), tickangle: 0 };
  }

  return { text, axis };
}
