// A button that must be pushed along its track. On a forearm, a sleeve or a hip can tap and hold, but cannot do this.

const FAR_ENOUGH = 0.9; // of the track
const SHORTEST_SLIDE_MS = 150; // anything faster is a brush

/** Call `act` when a finger has taken the track's button to the far end, without leaving the track. */
export function onSlide(track, act) {
  const knob = track.querySelector("button");
  let grip = null; // {pointerId, x, time}

  function letGo() {
    grip = null;
    knob.style.transform = "";
  }

  function follow(event) {
    if (event.pointerId !== grip?.pointerId) return;
    const { top, bottom, height } = track.getBoundingClientRect();
    const leeway = height / 2; // for a shaking hand
    if (event.clientY < top - leeway || event.clientY > bottom + leeway) return letGo();

    const travel = track.clientWidth - knob.offsetWidth;
    const moved = Math.min(Math.max(event.clientX - grip.x, 0), travel);
    knob.style.transform = `translateX(${moved}px)`;
    const isMeant = moved >= FAR_ENOUGH * travel && event.timeStamp - grip.time >= SHORTEST_SLIDE_MS;
    if (isMeant || event.type === "pointerup") letGo();
    if (isMeant) act();
  }

  knob.addEventListener("pointerdown", (event) => {
    grip = { pointerId: event.pointerId, x: event.clientX, time: event.timeStamp };
    knob.setPointerCapture(event.pointerId);
  });
  knob.addEventListener("pointermove", follow);
  knob.addEventListener("pointerup", follow);
  knob.addEventListener("pointercancel", letGo);

  // A keyboard or a screen reader clicks without a pointer, and is asked instead.
  knob.addEventListener("click", (event) => event.detail === 0 && confirm(track.dataset.question) && act());
}
