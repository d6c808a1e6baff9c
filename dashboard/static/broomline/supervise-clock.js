// Times on an axis are seconds since 1970. Their labels, on the site's wall clock, come from here.

const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const QUARTER_S = 900; // clocks change only on a quarter of an hour
const LABEL_PX = 70;

/** `offsets` says from which second on the wall clock is how far ahead of UTC. */
export function wallClock(offsets) {
  function onWall(second) {
    const [, ahead] = offsets.findLast(([from]) => from <= second) ?? offsets[0];
    return second + ahead;
  }

  function text(second, withSeconds = true) {
    return new Date(onWall(second) * 1000).toISOString().slice(11, withSeconds ? 19 : 16);
  }

  /** As many round times from start to end as fit in the pixels, each as {second, label}. */
  function ticks([start, end], pixels) {
    const step = STEPS_S.find((step) => ((end - start) / step) * LABEL_PX <= pixels) ?? STEPS_S.at(-1);
    const stride = Math.min(step, QUARTER_S);
    const found = [];
    for (let second = Math.ceil(start / stride) * stride; second <= end; second += stride) {
      if (onWall(second) % step === 0) found.push({ second, label: text(second, step < 60) });
    }
    return found;
  }

  return { text, ticks };
}
