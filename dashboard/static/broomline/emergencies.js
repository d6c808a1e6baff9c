// Keeps the banner of emergencies up to date on every page, and sounds while one is unanswered.
// When it can no longer do that it says so, also on the login page that takes the place of such a page.

const FETCH_EVERY_MS = 10_000;
const LONGEST_FETCH_MS = 20_000;
const MISSES_FORGIVEN = 3;
const SOUND_EVERY_MS = 3000;
const SOUNDS_AT_END_OF_LOGIN = 5;
const TONES_HZ = [880, 660, 880, 660];
const TONE_S = 0.22;
const WAS_WATCHING = "watches emergencies"; // a key in the tab's storage, which a logout clears

const banner = () => document.getElementById("emergencies");
const loginEnded = document.getElementById("login-ended");
let misses = 0;
let soundsOwed = 0;
let audio;

// A hidden tab goes on asking: that is when the sound matters most.
async function keepFetching() {
  misses = await fetchBanner().then(() => 0, () => misses + 1);
  document.getElementById("banner-offline").hidden = misses <= MISSES_FORGIVEN;
  setTimeout(keepFetching, FETCH_EVERY_MS);
}

async function fetchBanner() {
  // A request that a weak network leaves hanging must not be the last.
  const signal = AbortSignal.timeout?.(LONGEST_FETCH_MS);
  const response = await fetch(banner().dataset.source, { headers: { "X-Refresh": "emergencies" }, signal });
  if (response.redirected || response.status === 403) return tellOfEndedLogin();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("emergencies");
  if (!fresh) throw new Error(`The answer holds no banner (HTTP ${response.status}).`);
  loginEnded.hidden = true; // another tab may have logged in again
  // Only a change replaces it, or a screen reader would announce it again and again.
  if (fresh.dataset.state !== banner().dataset.state) banner().replaceWith(fresh);
}

function tellOfEndedLogin() {
  if (!loginEnded.hidden) return;
  loginEnded.hidden = false;
  soundsOwed = SOUNDS_AT_END_OF_LOGIN;
  // What it shows can no longer be kept true.
  banner()?.replaceChildren();
  banner()?.removeAttribute("data-state");
}

function sound() {
  if (soundsOwed) soundsOwed--;
  else if (!banner()?.querySelector("[data-unanswered]")) return;
  audio ??= new AudioContext();
  audio.resume();
  // A browser keeps a page silent until it has been touched.
  const blocked = audio.state !== "running";
  document.querySelectorAll("[data-sound]").forEach((button) => (button.hidden = !blocked));
  if (blocked) return;
  navigator.vibrate?.([300, 150, 300]);
  const oscillator = new OscillatorNode(audio, { type: "triangle" });
  TONES_HZ.forEach((hz, index) => oscillator.frequency.setValueAtTime(hz, audio.currentTime + index * TONE_S));
  oscillator.connect(audio.destination);
  oscillator.start();
  oscillator.stop(audio.currentTime + TONES_HZ.length * TONE_S);
}

document.addEventListener("click", () => audio?.resume());
if (banner()) {
  sessionStorage.setItem(WAS_WATCHING, "yes");
  setTimeout(keepFetching, FETCH_EVERY_MS);
} else if (sessionStorage.getItem(WAS_WATCHING)) {
  sessionStorage.removeItem(WAS_WATCHING);
  tellOfEndedLogin();
}
setInterval(sound, SOUND_EVERY_MS);
sound();
