// Keeps the banner of emergencies up to date on every page, and sounds while one is unanswered.

const FETCH_EVERY_MS = 10_000;
const LONGEST_FETCH_MS = 20_000;
const SOUND_EVERY_MS = 3000;
const TONES_HZ = [880, 660, 880, 660];
const TONE_S = 0.22;

const banner = () => document.getElementById("emergencies");
let audio;

// A hidden tab goes on asking: that is when the sound matters most.
async function fetchBanner() {
  try {
    // A request that a weak network leaves hanging must not be the last.
    const signal = AbortSignal.timeout?.(LONGEST_FETCH_MS);
    const response = await fetch(banner().dataset.source, { headers: { "X-Refresh": "emergencies" }, signal });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("emergencies");
    // Only a change replaces it, or a screen reader would announce it again and again.
    if (fresh && fresh.dataset.state !== banner().dataset.state) banner().replaceWith(fresh);
  } catch {
    // The next fetch may get through.
  }
  setTimeout(fetchBanner, FETCH_EVERY_MS);
}

function sound() {
  if (!banner().querySelector("[data-unanswered]")) return;
  audio ??= new AudioContext();
  audio.resume();
  // A browser keeps a page silent until it has been touched.
  const blocked = audio.state !== "running";
  banner().querySelectorAll("[data-sound]").forEach((button) => (button.hidden = !blocked));
  if (blocked) return;
  navigator.vibrate?.([300, 150, 300]);
  const oscillator = new OscillatorNode(audio, { type: "triangle" });
  TONES_HZ.forEach((hz, index) => oscillator.frequency.setValueAtTime(hz, audio.currentTime + index * TONE_S));
  oscillator.connect(audio.destination);
  oscillator.start();
  oscillator.stop(audio.currentTime + TONES_HZ.length * TONE_S);
}

document.addEventListener("click", () => audio?.resume());
setTimeout(fetchBanner, FETCH_EVERY_MS);
setInterval(sound, SOUND_EVERY_MS);
sound();
