// A stand-in for a Bangle.js 2: the part of Espruino's API that the app and its installer use, on a simulated clock.
//
// Each line of input is a JSON list, [action, ...arguments]. Each line of output is {value, bluetooth}, where
// `bluetooth` is what the watch has sent since. An error in the watch's code ends the process.

const { createInterface } = require("node:readline");
const vm = require("node:vm");

const BLUETOOTH_BYTES_PER_MS = 2.5;
const BLUETOOTH_BUFFER = 256;
const REBOOT_AFTER_MS = 5000; // of a held button, unless the watchdog is kicked

// What outlasts a restart
const files = new Map(); // each is a string of bytes
const hardware = {
  model: 2,
  firmware: "2v29",
  capacity: 8_000_000,
  battery: 80,
  charging: false,
  connected: true,
  button: false,
  sensorWorks: true,
  tearNextWrite: false,
  clockErrorMs: 0,
};
const registers = { 0x18: 0xec, 0x1b: 0 };
const measured = []; // [time, x, y, z] of each sample that a listener was given
const stored = []; // every batch that was written whole
let now = Math.floor(Date.now() / 1000) * 1000 - 6 * 3_600_000;
let trashBytes = 0;
let compactions = 0;
let bluetooth = "";
let bufferEmptyAt = 0;
let typed = "";

// What a restart clears
let context, timers, listeners, options, pollMs, gpsOn, screen, kickedAt, modules;

class PowerCut extends Error {}

const fromBytes = (data) => (typeof data === "string" ? data : Buffer.from(data).toString("latin1"));
const fileBytes = () => [...files.values()].reduce((sum, file) => sum + file.length, 0);

const Storage = {
  list: (pattern) => [...files.keys()].filter((name) => pattern.test(name)).reverse(), // in no useful order
  read: (name, offset = 0, length) => files.get(name)?.substr(offset, length),
  readJSON(name, quietly) {
    try {
      return files.has(name) ? JSON.parse(files.get(name)) : undefined;
    } catch (error) {
      if (!quietly) throw error;
    }
  },
  writeJSON: (name, value) => Storage.write(name, JSON.stringify(value)),
  write(name, data, offset = 0, size = data.length) {
    if (name.length > 28) throw new Error("Filename too long");
    if (offset === 0) {
      Storage.erase(name);
      if (size > Storage.getStats().freeBytes) Storage.compact();
      if (size > Storage.getStats().freeBytes) throw new Error("Unable to find or create file");
      files.set(name, "\xff".repeat(size));
    }
    const isTorn = hardware.tearNextWrite;
    const written = isTorn ? data.slice(0, data.length / 2) : data;
    const file = files.get(name);
    files.set(name, file.slice(0, offset) + written + file.slice(offset + written.length));
    if (isTorn) hardware.tearNextWrite = "torn";
    else if (/\.\d+$/.test(name)) stored.push(JSON.parse(data));
  },
  erase(name) {
    trashBytes += files.get(name)?.length ?? 0;
    files.delete(name);
  },
  compact() {
    if (hardware.battery < 10) return;
    trashBytes = 0;
    compactions++;
  },
  getStats: () => ({ freeBytes: hardware.capacity - fileBytes() - trashBytes, trashBytes }),
};

function emit(event, ...values) {
  for (const listener of listeners[event] ?? []) listener(...values);
}

/** The watch does nothing else while it waits for room in Bluetooth's buffer. */
function transmit(text) {
  if (!hardware.connected) return;
  bluetooth += text;
  bufferEmptyAt = Math.max(bufferEmptyAt, now) + text.length / BLUETOOTH_BYTES_PER_MS;
  now = Math.max(now, Math.ceil(bufferEmptyAt - BLUETOOTH_BUFFER / BLUETOOTH_BYTES_PER_MS));
}

function schedule(action, afterMs, everyMs) {
  const timer = { action, at: now + afterMs, everyMs };
  timers.add(timer);
  return timer;
}

function poll() {
  schedule(poll, pollMs);
  if (!hardware.button) kickedAt = now;
  if (now - kickedAt > REBOOT_AFTER_MS) throw new PowerCut();
  const sensorMs = registers[0x1b] & 1 ? 40 : 80;
  if (!hardware.sensorWorks || !listeners.accel?.length || now % sensorMs >= pollMs) return;
  const mg = [(measured.length % 1999) - 999, Math.floor(measured.length / 1999), 1000]; // no two are alike
  measured.push([now, ...mg]);
  emit("accel", { x: mg[0] / 1000, y: mg[1] / 1000, z: mg[2] / 1000 });
}

function crc32(text) {
  const zipped = require("node:zlib").gzipSync(Buffer.from(text, "latin1"));
  return zipped.readUInt32LE(zipped.length - 8);
}

function load(name) {
  if (name === "Storage") return Storage;
  if (!modules[name]) {
    modules[name] = {};
    vm.runInContext(`(function (exports) {${files.get(name)}\n})`, context, name)(modules[name]);
  }
  return modules[name];
}

function restart({ runClock }) {
  timers = new Set();
  listeners = {};
  options = { btnLoadTimeout: 1500 };
  pollMs = 80;
  gpsOn = false;
  screen = [];
  kickedAt = now;
  modules = {};
  const on = (event, listener) => (listeners[event] ??= []).push(listener);
  const g = { reset: () => ((screen = []), g), drawImage: (image) => (screen.push(btoa(image)), g) };
  for (const name of ["setColor", "setFont", "setFontAlign", "fillRect", "drawLine", "drawString"]) g[name] = () => g;
  const watchTime = () => now + hardware.clockErrorMs;
  context = vm.createContext({
    g,
    atob,
    btoa: (data) => btoa(fromBytes(data)),
    require: load,
    process: { env: { HWVERSION: hardware.model, VERSION: hardware.firmware } },
    Date: class extends Date {
      static now = watchTime;
      constructor(time = watchTime()) {
        super(time);
      }
    },
    setTime: () => {},
    setTimeout: (action, ms, ...values) => schedule(() => action(...values), ms),
    setInterval: (action, ms) => schedule(action, ms, ms),
    clearTimeout: (timer) => timers.delete(timer),
    reset: () => leave({ runClock: false }),
    load: () => leave({ runClock: true }),
    BTN1: { read: () => hardware.button },
    NRF: { getSecurityStatus: () => ({ connected: hardware.connected }) },
    Bluetooth: { write: transmit, println: (text) => transmit(`${text}\r\n`) },
    E: {
      on,
      CRC32: crc32,
      clip: (value, low, high) => Math.min(Math.max(value, low), high),
      getBattery: () => hardware.battery,
      kickWatchdog: () => (kickedAt = now),
    },
    Bangle: {
      on,
      removeListener: (event, listener) => (listeners[event] = listeners[event].filter((other) => other !== listener)),
      accelRd: (register) => registers[register],
      accelWr(register, value) {
        if (register === 0x18 || !(registers[0x18] & 0x80)) registers[register] = value;
      },
      setPollInterval: (ms) => (pollMs = ms),
      setOptions: (changes) => Object.assign(options, changes),
      setGPSPower: (isOn) => (gpsOn = Boolean(isOn)),
      isCharging: () => hardware.charging,
      buzz: () => {},
      showLauncher: () => leave({ runClock: false }),
    },
  });
  context.global = context;
  schedule(poll, pollMs - (now % pollMs));
  const clock = Storage.readJSON("setting.json")?.clock;
  if (runClock && clock) vm.runInContext(files.get(clock), context, clock);
}

function leave(how) {
  emit("kill");
  restart(how);
}

function cutPower() {
  hardware.tearNextWrite = false;
  Object.assign(registers, { 0x18: 0xec, 0x1b: 0 });
  restart({ runClock: true });
}

const actions = {
  /** Let time pass, but stop early when the watch has finished a line. Gives the time that is left. */
  wait(ms) {
    const end = now + ms;
    let heldMs = 0;
    while (!/[^\r\n]\r\n$/.test(bluetooth.slice(-3))) {
      const next = [...timers].reduce((first, timer) => (timer.at < first.at ? timer : first));
      if (next.at > end) break;
      if (hardware.button) heldMs += next.at - now;
      now = Math.max(now, next.at);
      if (next.everyMs) next.at = now + next.everyMs;
      else timers.delete(next);
      try {
        next.action();
      } catch (error) {
        if (!(error instanceof PowerCut)) throw error;
        cutPower();
      }
      if (hardware.tearNextWrite === "torn") cutPower();
      if (options.btnLoadTimeout && heldMs > options.btnLoadTimeout) throw new Error("The button left the app");
    }
    if (!/[^\r\n]\r\n$/.test(bluetooth.slice(-3))) now = Math.max(now, end);
    return Math.max(end - now, 0);
  },

  /** Send text to the watch's console. */
  type(text) {
    const lines = (typed + text).split("\n");
    typed = lines.pop();
    for (const line of lines) vm.runInContext(line.split("\x03").pop().replace("\x10", ""), context);
  },

  set: (changes) => void Object.assign(hardware, changes),
  put: (named) => Object.entries(named).forEach(([name, text]) => files.set(name, text)),
  emit,
  cutPower,
  files: () => Object.fromEntries(files),
  measured: () => measured,
  stored: () => stored,
  status() {
    const words = Object.entries(Storage.readJSON("broomline.words") ?? {});
    const phrases = screen.map((image) => words.find(([, picture]) => picture === image)[0]);
    return { now, gpsOn, compactions, phrases };
  },
};

restart({ runClock: true });
createInterface({ input: process.stdin }).on("line", (line) => {
  const [action, ...values] = JSON.parse(line);
  const value = actions[action](...values);
  console.log(JSON.stringify({ value: value ?? null, bluetooth }));
  bluetooth = "";
});
