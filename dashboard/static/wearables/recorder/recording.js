// From the phone's sensors into the backlog.

import { currentPairing, memory, remember } from "./memory.js";

const PART_MS = 1000;
const SILENT_AFTER_MS = 3000;
const LONGEST_HOLE_MS = 5000; // the site bridges a shorter one
const LONGEST_PAUSE_MS = 30 * 60_000; // after a longer one the shift may be over, so only the wearer starts again
const LARGEST_DRIFT_MS = 1000;
const POSITION_EVERY_MS = 2000;
const TRACE_SAMPLES = 300;

// WebKit gives every axis the opposite sign to the standard's. An iPad calls itself a Macintosh.
const IS_IOS = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
const MG_PER_UNIT = (IS_IOS ? -1000 : 1000) / 9.80665;

export function asPlace({ coords }) {
  return { lat: coords.latitude, lon: coords.longitude, accuracy_m: Math.round(coords.accuracy) };
}

export class Recorder {
  isOn = false;
  startedAt = 0;
  motionDenied = false;
  locationDenied = false;
  screenMaySleep = false;
  hole = null; // {from, to}: the latest time in which the browser gave no samples
  endedAt = null; // when a recording broke off that did not go on by itself
  lastPosition = null;
  trace = []; // the latest samples

  #backlog;
  #part = null;
  #positions = []; // for the next part that is saved
  #unsaved = []; // parts that the browser had no room for
  #beingSaved = 0;
  #isSavingAgain = false;
  #session = null;
  #clockOffset = null; // from the page's own clock to the time of day
  #heardAt = 0;
  #wakeLock = null;
  #positionWatch = null;

  constructor(backlog) {
    this.#backlog = backlog;
    addEventListener("pagehide", () => this.#savePart());
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#savePart() : this.#comeBack()));
  }

  /** One of "stopped", "full", "silent", "starting" and "recording". */
  get state() {
    if (!this.isOn) return "stopped";
    if (this.#unsaved.length) return "full";
    if (performance.now() - this.#heardAt > SILENT_AFTER_MS) return "silent";
    return this.trace.length ? "recording" : "starting";
  }

  /** About how many seconds of samples have yet to reach the backlog. */
  get secondsInMemory() {
    return this.#beingSaved + this.#unsaved.length;
  }

  /** On iOS this must be called from a tap, or the browser refuses without asking. */
  async start() {
    const permission = await window.DeviceMotionEvent?.requestPermission?.().catch(() => "prompt");
    this.motionDenied = permission === "denied";
    if (permission && permission !== "granted") return;
    this.isOn = true;
    this.startedAt = Date.now();
    this.endedAt = null;
    this.hole = null;
    this.trace = [];
    this.#positions = [];
    this.#clockOffset = null;
    this.#heardAt = performance.now();
    addEventListener("devicemotion", this.#onMotion);
    this.#keepAwake();
    this.#followPositionSwitch();
  }

  /** Save the parts that the last visit could not. They are written in order, so those after the newest are missing. */
  async recover() {
    const { unconfirmed } = memory;
    if (!unconfirmed.length) return;
    const newest = await this.#backlog.newest(unconfirmed[0].serial);
    const savedCount = unconfirmed.findIndex((part) => part.times[0] === newest?.times[0]) + 1;
    memory.unconfirmed = unconfirmed.slice(savedCount);
    remember();
    for (const part of memory.unconfirmed) await this.#save(part);
  }

  /** Go on with a recording that a reload or a crash broke off, if there is one. */
  async resume() {
    const { recordedUntil } = memory;
    if (!recordedUntil) return;
    if (Date.now() - recordedUntil < LONGEST_PAUSE_MS) await this.start();
    if (this.isOn) return;
    this.endedAt = recordedUntil;
    memory.recordedUntil = null;
    remember();
  }

  /** Let go of the sensors. The next visit resumes. */
  suspend() {
    this.isOn = false;
    removeEventListener("devicemotion", this.#onMotion);
    this.#wakeLock?.release();
    this.#followPositionSwitch();
    return this.#savePart();
  }

  stop() {
    const saved = this.suspend();
    memory.recordedUntil = null;
    remember();
    return saved;
  }

  /** Call this every second. */
  tick() {
    if (this.state === "silent") this.#savePart();
    if (this.#unsaved.length) this.#saveAgain();
    this.#followPositionSwitch();
  }

  #onMotion = (event) => {
    const { x, y, z } = event.accelerationIncludingGravity ?? {};
    if (![x, y, z].every(Number.isFinite)) return; // a browser without a sensor sends one empty event
    this.#heardAt = performance.now();
    if (this.#unsaved.length) return;

    this.#followClock();
    const time = Math.round((this.#clockOffset + event.timeStamp) * 100) / 100;
    if (this.#part && time - this.#part.times[0] >= PART_MS) this.#savePart();
    if (memory.recordedUntil && time - memory.recordedUntil > LONGEST_HOLE_MS) {
      this.hole = { from: memory.recordedUntil, to: time };
    }
    memory.recordedUntil = time;

    const sample = [x, y, z].map((value) => Math.round(value * MG_PER_UNIT));
    this.#part ??= { serial: currentPairing().serial, session: this.#session, times: [], samples: [] };
    this.#part.times.push(time);
    this.#part.samples.push(sample);
    if (this.trace.push(sample) > TRACE_SAMPLES) this.trace.shift();
  };

  /**
   * Events are stamped by a steady clock that stands still while the phone sleeps, and ignores the phone's being set.
   * Whenever the two clocks have parted, a new session begins, since the site corrects a wrong clock by session.
   */
  #followClock() {
    const offset = Date.now() - performance.now();
    if (this.#clockOffset !== null && Math.abs(offset - this.#clockOffset) < LARGEST_DRIFT_MS) return;
    this.#savePart();
    this.#clockOffset = offset;
    this.#session = `phone ${new Date().toISOString()}`;
  }

  #savePart() {
    const part = this.#part;
    if (!part) return;
    this.#part = null;
    part.positions = this.#positions.splice(0);
    memory.unconfirmed.push(part);
    remember();
    return this.#save(part);
  }

  async #save(part) {
    this.#beingSaved++;
    try {
      await this.#addToBacklog(part);
    } catch {
      this.#unsaved.push(part);
    }
    this.#beingSaved--;
  }

  async #addToBacklog(part) {
    await this.#backlog.add(part);
    memory.unconfirmed = memory.unconfirmed.filter((other) => other !== part);
    remember();
  }

  async #saveAgain() {
    if (this.#isSavingAgain) return;
    this.#isSavingAgain = true;
    try {
      while (this.#unsaved.length) {
        await this.#addToBacklog(this.#unsaved[0]);
        this.#unsaved.shift();
      }
    } catch {
      // There is still no room.
    }
    this.#isSavingAgain = false;
  }

  /** The page is in view again. The browser took the wake lock when it was hidden. */
  #comeBack() {
    if (!this.isOn) return;
    const pausedAt = memory.recordedUntil ?? this.startedAt;
    if (Date.now() - pausedAt < LONGEST_PAUSE_MS) {
      this.#heardAt = performance.now();
      this.#keepAwake();
    } else {
      this.stop();
      this.endedAt = pausedAt;
    }
  }

  async #keepAwake() {
    try {
      this.#wakeLock = await navigator.wakeLock.request("screen");
      this.screenMaySleep = false;
      const lock = this.#wakeLock;
      // A battery saver can take the lock away again.
      lock.onrelease = () => (this.screenMaySleep = lock === this.#wakeLock);
    } catch {
      this.screenMaySleep = true;
    }
  }

  /** The receiver is on only while recording, and only while the site collects positions. */
  #followPositionSwitch() {
    const wanted = this.isOn && currentPairing().positions;
    if (wanted && this.#positionWatch === null) {
      const onError = (error) => (this.locationDenied = error.code === error.PERMISSION_DENIED);
      this.#positionWatch = navigator.geolocation.watchPosition(this.#onPosition, onError, { enableHighAccuracy: true });
    } else if (!wanted && this.#positionWatch !== null) {
      navigator.geolocation.clearWatch(this.#positionWatch);
      this.#positionWatch = null;
      this.locationDenied = false;
    }
  }

  #onPosition = (position) => {
    this.locationDenied = false;
    const time = Date.now(); // the samples' clock, so that one correction mends both
    if (this.lastPosition && Math.abs(time - this.lastPosition.time) < POSITION_EVERY_MS) return;
    this.lastPosition = { time, ...asPlace(position) };
    if (["starting", "recording"].includes(this.state)) this.#positions.push(this.lastPosition);
  };
}
