// The recorder's page. Every word is in the template: this shows each [data-when] whose condition holds,
// and fills each [data-value].

import { pair, takeScannedCode } from "../api.js";
import { Backlog } from "./backlog.js";
import { Help } from "./help.js";
import { currentPairing, memory, recall, remember, stopRemembering } from "./memory.js";
import { Recorder } from "./recording.js";
import { Sender } from "./sending.js";
import { onSlide } from "./slider.js";

const TICK_MS = 1000;
const SEND_EVERY_MS = 60_000;
const SEND_SOON_MS = 5000; // at the start, while someone looks at the site, and once stopped
const START_MS = 2 * 60_000;
const NEWS_FOR_MS = 60 * 60_000; // how long a hole or an arrived call stays on the page
const TRACE_RANGE_MG = 2500;

const urls = document.body.dataset;
const language = document.documentElement.lang;
const form = document.getElementById("pairing");
const backlog = new Backlog();
const recorder = new Recorder(backlog);
const sender = new Sender(backlog, urls.uploads);
const help = new Help(urls.events);

let obstacle = ""; // why this page can do nothing at all
let pairingProblem = "";

function conditions() {
  if (obstacle) return { [obstacle]: true };
  const pairing = currentPairing();
  const asking = { "needs-code": !pairing || pairing.revoked || pairingProblem === "no-answer", [pairingProblem]: true };
  if (!pairing) return { ...asking, unpaired: true };

  const { call } = memory;
  const arrived = call?.arrivedAt > Date.now() - NEWS_FOR_MS;
  const notArrived = call && !call.arrivedAt;
  const unsent = unsentSeconds();
  return {
    ...asking,
    paired: true,
    [recorder.state]: true,
    on: recorder.isOn,
    revoked: pairing.revoked,
    "still-paired": pairingProblem && !pairing.revoked,
    trial: pairing.trial && !recorder.isOn,
    "not-trial": !pairing.trial && !recorder.isOn,
    positions: pairing.positions,
    "no-positions": !pairing.positions,
    "motion-denied": recorder.motionDenied,
    "location-denied": recorder.locationDenied,
    "may-sleep": recorder.isOn && recorder.screenMaySleep,
    hole: recorder.hole?.to > Date.now() - NEWS_FOR_MS,
    ended: recorder.endedAt,
    acknowledged: sender.acknowledgedUntil,
    unsent: unsent > 0,
    "all-sent": unsent === 0 && !notArrived,
    "unsent-and-stopped": unsent > 0 && !recorder.isOn,
    unreachable: sender.unreachable && unsent > 0,
    "wrong-clock": sender.clockIsWrong,
    refused: sender.refusal,
    stranded: stranded().length,
    calling: notArrived && !pairing.revoked,
    "cannot-call": notArrived && pairing.revoked,
    arrived,
    "with-place": arrived && call.placeArrived,
    "without-place": arrived && !call.placeArrived,
  };
}

function values() {
  return {
    serial: currentPairing()?.serial,
    unsent: duration(unsentSeconds()),
    acknowledged: timeOfDay(sender.acknowledgedUntil),
    "hole-from": timeOfDay(recorder.hole?.from),
    "hole-to": timeOfDay(recorder.hole?.to),
    ended: timeOfDay(recorder.endedAt),
    arrived: timeOfDay(memory.call?.arrivedAt),
    refusal: sender.refusal,
    stranded: stranded().join(", "),
  };
}

function unsentSeconds() {
  return backlog.seconds(currentPairing()?.serial) + recorder.secondsInMemory;
}

/** The serials that this phone had before, and whose samples it can no longer send. */
function stranded() {
  const former = memory.pairings.slice(0, -1);
  return former.filter(({ serial, revoked }) => revoked && backlog.seconds(serial)).map(({ serial }) => serial);
}

const clockFormat = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });

function timeOfDay(time) {
  return time ? clockFormat.format(time) : "";
}

function duration(seconds) {
  const [amount, unit] = seconds < 120 ? [seconds, "second"] : [Math.round(seconds / 60), "minute"];
  return amount.toLocaleString(language, { style: "unit", unit });
}

function render() {
  const holding = conditions();
  for (const element of document.querySelectorAll("[data-when]")) element.hidden = !holding[element.dataset.when];
  const texts = values();
  for (const element of document.querySelectorAll("[data-value]")) {
    const text = texts[element.dataset.value] ?? "";
    if (element.textContent !== text) element.textContent = text; // or a screen reader would say it again
  }
  document.querySelectorAll("#trace polyline").forEach((line, axis) => {
    const height = (sample) => 50 - (50 * sample[axis]) / TRACE_RANGE_MG;
    line.setAttribute("points", recorder.trace.map((sample, index) => `${index},${height(sample).toFixed(1)}`).join(" "));
  });
}

/** A call for help has the link to itself. */
function send({ now = false } = {}) {
  if (obstacle) return;
  if (help.isWaiting) {
    sender.interrupt();
    help.send().then(render);
    return;
  }
  const isRoutine = recorder.state === "recording" && Date.now() - recorder.startedAt > START_MS;
  const waitMs = isRoutine || currentPairing()?.revoked ? SEND_EVERY_MS : SEND_SOON_MS;
  const isDue = performance.now() - sender.triedAt >= waitMs;
  if (now || isDue) sender.sendAll().then(render);
}

function tick() {
  if (obstacle) return;
  recorder.tick();
  send();
  render();
}

async function pairWith(code) {
  const button = form.querySelector("button");
  form.elements.code.value = code;
  button.disabled = true;
  const pairing = await pair(urls.pair, code);
  button.disabled = false;
  pairingProblem = pairing.problem ?? "";
  if (!pairing.problem) {
    const former = currentPairing();
    if (former && former.serial !== pairing.serial) {
      await recorder.stop();
      memory.call = null; // it was another wearer's
    }
    pairing.trial = new URLSearchParams(location.search).has("trial");
    const withSamples = memory.pairings.filter(({ serial }) => serial !== pairing.serial && backlog.seconds(serial));
    memory.pairings = [...withSamples, pairing];
    remember();
    form.reset();
    send({ now: true });
  }
  render();
}

/** Two tabs would record everything twice. The newest takes over. */
function becomeOnlyTab() {
  return new Promise((resolve) => {
    const holdForGood = () => new Promise(() => resolve());
    const giveWay = () => {
      obstacle = "other-tab";
      stopRemembering();
      sender.interrupt();
      recorder.suspend();
      render();
    };
    if (navigator.locks) navigator.locks.request("broomline-recorder", { steal: true }, holdForGood).catch(giveWay);
    else resolve();
  });
}

async function open() {
  if (!isSecureContext) {
    obstacle = "insecure";
    return;
  }
  await becomeOnlyTab();
  try {
    recall();
    await backlog.open(memory.pairings.map(({ serial }) => serial));
    await recorder.recover();
  } catch {
    obstacle = "no-storage";
    return;
  }
  navigator.serviceWorker?.register(urls.worker).catch(() => {}); // without it, only a reload while offline fails
  if (location.hash) await pairWith(takeScannedCode());
  help.resume();
  if (currentPairing()) await recorder.resume();
  addEventListener("hashchange", () => obstacle || pairWith(takeScannedCode()));
  addEventListener("online", () => send({ now: true }));
  setInterval(tick, TICK_MS);
  send();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  pairWith(form.elements.code.value);
});

document.getElementById("start").addEventListener("click", async () => {
  pairingProblem = "";
  await recorder.start();
  navigator.storage?.persist?.(); // so that the browser does not clear the backlog to make room
  render();
});

onSlide(document.getElementById("stop"), async () => {
  await recorder.stop();
  send({ now: true });
  render();
});

onSlide(document.getElementById("call"), () => {
  navigator.vibrate?.(500);
  help.call(recorder.lastPosition);
  send();
  render();
  document.getElementById("details").scrollTo(0, 0);
});

open().then(render);
