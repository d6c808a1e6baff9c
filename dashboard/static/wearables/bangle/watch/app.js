// Broomline for the Bangle.js 2. It is installed as the watch's clock, so that it runs after every restart.
// It has not been tried on hardware.
//
// This file, backlog.js and link.js run on Espruino, which lacks async, classes' fields, destructuring, spread,
// default arguments and optional chaining, and knows a function only after its definition has run.

const storage = require("Storage");
const backlog = require("broomline.backlog.js");
const link = require("broomline.link.js");

const SETTINGS_FILE = "broomline.json"; // {serial, key, positions, uploads, events}, from the installer
const WORDS_FILE = "broomline.words"; // a picture of each phrase, since the watch has no fonts for most scripts
const STATE_FILE = "broomline.state";
const CALL_FILE = "broomline.call";

const STEP_MS = 40; // 25 Hz
const BATCH_SAMPLES = 750; // what a flat battery can lose
const FIRST_BATCH_SAMPLES = 125; // for the first minute, so that the live test shows something soon
const LARGEST_SLIP_MS = 500; // between a sample's time and its place in a batch
const CLOCK_SET_MS = 60000;
const SILENT_AFTER_MS = 3000;
const POSITION_EVERY_MS = 4500;
const FRESH_POSITION_MS = 30000;
const LONGEST_SEARCH_MS = 300000;
const TICK_MS = 250;
const HOLD_TICKS = 12;
const REBOOT_TICKS = 120;
const UPLOAD_RETRY_TICKS = 60;
const CALL_RETRY_TICKS = 8;
const NEWS_FOR_MS = 600000;

const settings = storage.readJSON(SETTINGS_FILE);
const state = storage.readJSON(STATE_FILE, true) || { recording: false, positions: settings.positions };
let call = storage.readJSON(CALL_FILE, true); // {time, place, arrivedAt, placeArrived}
let problem = ""; // the phrase for why the site has not taken the latest request
let ticks = 0; // they measure waits, since the clock may be set at any time
let heldTicks = 0;
let uploadAtTick = 0;
let callAtTick = 0;

function keep(name, value) {
  try {
    storage.writeJSON(name, value);
  } catch (error) {
    // A full store must not stop a call for help, or the sending that frees it.
  }
}

// Recording

const samples = new Int16Array(3 * BATCH_SAMPLES);
let count = 0;
let firstTime = 0;
let lastTime = 0;
let heardAtTick = 0;
let startedAtTick = 0;
let session = "";
let positions = [];
let lastPosition = null;

function onSample(acceleration) {
  const time = Date.now();
  heardAtTick = ticks;
  if (Math.abs(time - firstTime - count * STEP_MS) > LARGEST_SLIP_MS) closeBatch();
  if (backlog.isFull()) return;
  if (!session || Math.abs(time - lastTime) > CLOCK_SET_MS) session = "bangle " + new Date(time).toISOString();
  if (!count) firstTime = time;
  lastTime = time;
  samples[3 * count] = Math.round(acceleration.x * 1000);
  samples[3 * count + 1] = Math.round(acceleration.y * 1000);
  samples[3 * count + 2] = Math.round(acceleration.z * 1000);
  count++;
  const isFirstMinute = (ticks - startedAtTick) * TICK_MS < 60000;
  if (count >= (isFirstMinute ? FIRST_BATCH_SAMPLES : BATCH_SAMPLES)) closeBatch();
}

// The sensor is polled and can miss samples, so each batch has its own start and measured rate.
function closeBatch() {
  if (!count) return;
  const rate = lastTime > firstTime ? (1000 * (count - 1)) / (lastTime - firstTime) : 1000 / STEP_MS;
  backlog.add(JSON.stringify({
    session: session,
    start: new Date(firstTime).toISOString(),
    rate_hz: E.clip(rate, 5, 50),
    positions: positions,
    samples_base64: btoa(new Uint8Array(samples.buffer, 0, 6 * count)),
  }));
  count = 0;
  positions = [];
}

// The KX022 takes a new output rate (register 0x1B) only while the top bit of register 0x18 has it switched off.
function setSensorRate(rateBits, stepMs) {
  const control = Bangle.accelRd(0x18);
  Bangle.accelWr(0x18, control & 0x7f);
  Bangle.accelWr(0x1b, rateBits);
  Bangle.accelWr(0x18, control | 0x80);
  Bangle.setPollInterval(stepMs);
}

function startSensor() {
  session = "";
  startedAtTick = ticks;
  heardAtTick = ticks;
  setSensorRate(0x41, STEP_MS);
  Bangle.on("accel", onSample);
}

function stopSensor() {
  Bangle.removeListener("accel", onSample);
  closeBatch();
  setSensorRate(0x00, 80); // the firmware's own 12.5 Hz
  Bangle.setOptions({ powerSave: true });
}

function setRecording(isOn) {
  if (isOn === state.recording) return;
  if (isOn) startSensor();
  else stopSensor();
  state.recording = isOn;
  keep(STATE_FILE, state);
  Bangle.buzz(isOn ? 200 : 800);
}

// Positions

let isReceiverOn = false;

function seeksPlace() {
  return Boolean(call) && !call.place && Math.abs(Date.now() - call.time) < LONGEST_SEARCH_MS;
}

function powerReceiver() {
  const wanted = (state.recording && state.positions) || seeksPlace();
  if (wanted !== isReceiverOn) Bangle.setGPSPower(wanted, "broomline");
  isReceiverOn = wanted;
}

function onFix(fix) {
  if (!fix.fix) return;
  const time = Math.round(Date.now());
  // Gadgetbridge puts the phone's accuracy, in metres, where the watch's own receiver gives a dilution.
  const accuracy = Math.round(fix.externalSource ? fix.hdop : 5 * fix.hdop) || null;
  const position = { time: time, lat: Number(fix.lat.toFixed(6)), lon: Number(fix.lon.toFixed(6)), accuracy_m: accuracy };
  if (seeksPlace()) {
    call.place = position;
    keep(CALL_FILE, call);
  }
  if (lastPosition && Math.abs(time - lastPosition.time) < POSITION_EVERY_MS) return;
  lastPosition = position;
  if (count && state.positions) positions.push(position);
}

// Calling for help

function callForHelp() {
  // Calling again before the first has arrived is still one call, and keeps its time.
  if (!call || call.arrivedAt) call = { time: Math.round(Date.now()) };
  if (lastPosition && Math.abs(Date.now() - lastPosition.time) < FRESH_POSITION_MS) call.place = lastPosition;
  keep(CALL_FILE, call);
  callAtTick = ticks;
  link.abandon();
  Bangle.buzz(1000);
}

// The button is polled, because a locked watch reports no presses.
function watchButton() {
  heldTicks = BTN1.read() ? heldTicks + 1 : 0;
  if (heldTicks === HOLD_TICKS) callForHelp();
  // The firmware reboots when the button is held for several seconds, and someone in trouble may not let go.
  if (heldTicks < REBOOT_TICKS) E.kickWatchdog();
}

// Sending

function noteAnswer(answer) {
  if (answer.status === 201) problem = answer.bad_clock ? "wrong-clock" : "";
  else if (answer.status === 401) problem = "revoked";
  else if (answer.retry === false) problem = "refused";
  else problem = link.isConnected() ? "no-site" : "no-phone";
}

// The call never waits for its place. That follows in a repeat, which the site joins to the call.
function sendCall() {
  const sent = call;
  const place = call.place;
  const event = Object.assign({}, place || {}, { kind: "sos", time: new Date(call.time).toISOString() });
  link.post(settings.events, settings.key, JSON.stringify(event), (answer) => {
    noteAnswer(answer);
    if (answer.status !== 201) {
      callAtTick = ticks + CALL_RETRY_TICKS;
      return;
    }
    if (!sent.arrivedAt) Bangle.buzz(300);
    sent.arrivedAt = sent.arrivedAt || Date.now();
    sent.placeArrived = Boolean(place);
    keep(CALL_FILE, call);
  });
}

function sendBatch() {
  const batch = backlog.oldest();
  if (!batch) return;
  const sent = new Date(Date.now() + link.timeToSendMs(batch.length)).toISOString();
  const body = `{"sent":"${sent}","battery":${E.getBattery()},` + batch.substr(1);
  link.post(settings.uploads, settings.key, body, (answer) => {
    noteAnswer(answer);
    if (answer.status === 201) {
      backlog.removeOldest();
      if (state.positions !== answer.positions) {
        state.positions = answer.positions;
        keep(STATE_FILE, state);
      }
    } else if (answer.retry === false && answer.status !== 401) {
      backlog.skipOldest();
    } else {
      uploadAtTick = ticks + UPLOAD_RETRY_TICKS;
    }
  });
}

function send() {
  if (link.isBusy()) return;
  const isCallWaiting = call && (!call.arrivedAt || (call.place && !call.placeArrived));
  if (isCallWaiting) {
    if (ticks >= callAtTick) sendCall();
  } else if (ticks >= uploadAtTick) {
    sendBatch();
  }
}

// The screen

let drawn = "";

// The top of the screen: a phrase and its colour.
function headline() {
  if (call && !call.arrivedAt) return ["not-arrived", "#f00"];
  if (heldTicks > 1 && heldTicks < HOLD_TICKS) return ["keep-holding", "#ff0"];
  if (call && Math.abs(Date.now() - call.arrivedAt) < NEWS_FOR_MS) return ["arrived", "#0f0"];
  return ["hold-for-help", "#fff"];
}

function recordingState() {
  if (!state.recording) return ["stopped", "#fff"];
  if (backlog.isFull()) return ["full", "#f00"];
  if ((ticks - heardAtTick) * TICK_MS > SILENT_AFTER_MS) return ["silent", "#f00"];
  return [state.positions ? "recording-positions" : "recording", "#0f0"];
}

function sendingState() {
  if (problem) return [problem, "#ff0"];
  if (backlog.hasSkipped()) return ["refused", "#ff0"];
  return [backlog.waiting() ? "sending" : "all-sent", "#fff"];
}

// Drawing holds up the sensor, so it is done only when something has changed.
function draw() {
  const now = new Date();
  const clock = now.getHours() + ":" + ("0" + now.getMinutes()).substr(-2);
  const rows = [headline(), recordingState(), sendingState()];
  const shown = clock + rows.join();
  if (shown === drawn) return;
  drawn = shown;

  const words = storage.readJSON(WORDS_FILE);
  g.reset().setColor("#fff").fillRect(0, 0, 175, 31).setColor("#000").setFont("Vector", 28).drawString(clock, 4, 3);
  g.setFont("6x8", 2).setFontAlign(1, -1).drawString(E.getBattery() + "%", 172, 9);
  rows.forEach((row, index) => {
    const top = 32 + 48 * index;
    g.setColor(row[1]).fillRect(0, top, 175, top + 47).setColor("#000").drawLine(0, top, 175, top);
    g.setColor(row[1] === "#f00" ? "#fff" : "#000").drawImage(atob(words[row[0]]), 0, top + 2);
  });
}

// Start

function tick() {
  ticks++;
  const wasHeld = heldTicks > 0;
  watchButton();
  if (ticks % 4 && !wasHeld) return; // once a second is enough for the rest
  powerReceiver();
  if (!state.recording && Bangle.isCharging()) backlog.compactIfEmpty();
  send();
  draw();
}

// Only the button unlocks the screen, so that a sleeve cannot swipe it. Holding the button no longer leaves the app.
Bangle.setOptions({ btnLoadTimeout: 0, wakeOnBTN1: true, wakeOnTouch: false, wakeOnTwist: false, wakeOnFaceUp: false, lockTimeout: 5000 });
Bangle.on("swipe", (rightwards, downwards) => {
  if (rightwards) setRecording(rightwards > 0);
  else if (downwards < 0 && !state.recording) Bangle.showLauncher();
});
Bangle.on("charging", (isCharging) => isCharging && setRecording(false)); // it is off the wrist, so the shift is over
Bangle.on("GPS", onFix);
E.on("kill", () => state.recording && stopSensor());
if (state.recording) startSensor();
setInterval(tick, TICK_MS);
draw();
