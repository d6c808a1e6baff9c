// Calls for help. One is kept through a reload, and sent until the site has it.
//
// `memory.call` is {time, place, arrivedAt, placeArrived}.

import { post } from "../api.js";
import { currentPairing, memory, noteKey, remember } from "./memory.js";
import { asPlace } from "./recording.js";

const TIMEOUT_MS = 15_000;
const RETRY_AFTER_MS = 2000;
const FRESH_POSITION_MS = 30_000;
const LONGEST_SEARCH_MS = 5 * 60_000;

export class Help {
  #url;
  #isBusy = false;
  #triedAt = -Infinity;

  constructor(url) {
    this.#url = url;
  }

  /** Whether a call, or its place, waits for the link. */
  get isWaiting() {
    const { call } = memory;
    if (!call) return false;
    return !call.arrivedAt || Boolean(call.place && !call.placeArrived);
  }

  /** The call never waits for its place. That follows in a repeat, which the site joins to the call. */
  call(lastPosition) {
    // Calling again before the first has arrived is still one call, and keeps its time.
    const call = memory.call && !memory.call.arrivedAt ? memory.call : { time: Date.now() };
    if (lastPosition && Date.now() - lastPosition.time < FRESH_POSITION_MS) {
      const { lat, lon, accuracy_m } = lastPosition;
      call.place = { lat, lon, accuracy_m };
    }
    memory.call = call;
    remember();
    this.#triedAt = -Infinity;
    if (!call.place) this.#findPlace(call);
  }

  /** Go on looking for the place of a call that was made just before a reload. */
  resume() {
    const { call } = memory;
    if (call && !call.place && Date.now() - call.time < LONGEST_SEARCH_MS) this.#findPlace(call);
  }

  #findPlace(call) {
    const onFound = (position) => {
      call.place = asPlace(position);
      remember();
    };
    const options = { enableHighAccuracy: true, maximumAge: FRESH_POSITION_MS, timeout: LONGEST_SEARCH_MS };
    navigator.geolocation.getCurrentPosition(onFound, null, options);
  }

  /** Send what waits, unless that is under way or has only just failed. */
  async send() {
    if (!this.isWaiting || this.#isBusy || performance.now() - this.#triedAt < RETRY_AFTER_MS) return;
    this.#isBusy = true;
    const { call } = memory;
    const { place } = call;
    const pairing = currentPairing();
    const event = { kind: "sos", time: new Date(call.time).toISOString(), ...place };
    const answer = await post(this.#url, event, { key: pairing.key, timeoutMs: TIMEOUT_MS });
    if (answer.status === 201) {
      if (!call.arrivedAt) navigator.vibrate?.([200, 100, 200, 100, 200]);
      call.arrivedAt ??= Date.now();
      call.placeArrived = Boolean(place);
    } else {
      this.#triedAt = performance.now();
    }
    noteKey(pairing, answer);
    remember();
    this.#isBusy = false;
  }
}
