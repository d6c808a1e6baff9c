// From the backlog to the site. A part is deleted only when the site has acknowledged it.

import { post } from "../api.js";
import { memory, noteKey, remember } from "./memory.js";

const MOST_PARTS = 120; // in one upload, so that a weak link can finish it
const TIMEOUT_MS = 90_000;
const REFUSED_FOR_GOOD = [400, 413, 415];

export class Sender {
  triedAt = -Infinity; // by the page's own clock
  acknowledgedUntil = null;
  unreachable = false;
  clockIsWrong = false;
  refusal = ""; // the site's reason for the latest samples that it would not take

  #backlog;
  #url;
  #isBusy = false;
  #controller = null;
  #skippedUntil = new Map(); // by serial, the last refused part. It is kept, and tried again on the next visit

  constructor(backlog, url) {
    this.#backlog = backlog;
    this.#url = url;
  }

  /** Send what waits, until all is sent, the link fails or `interrupt` is called. */
  async sendAll() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#controller = new AbortController();
    try {
      for (const pairing of memory.pairings) {
        // What is recorded meanwhile waits for the next turn, or a fast link would send every second.
        let left = await this.#backlog.count(pairing.serial);
        while (left > 0 && !this.#controller.signal.aborted) {
          const settled = await this.#sendBatch(pairing);
          if (!settled) break;
          left -= settled;
        }
      }
    } finally {
      this.triedAt = performance.now();
      this.#isBusy = false;
    }
  }

  interrupt() {
    this.#controller?.abort();
  }

  /** Give the number of parts that the site has now taken or refused. */
  async #sendBatch(pairing) {
    const afterId = this.#skippedUntil.get(pairing.serial) ?? 0;
    // A batch whose answer was lost goes again unchanged, so that the site knows it for a repeat.
    const lastId = pairing.batchEnd > afterId ? pairing.batchEnd : Infinity;
    const parts = await this.#backlog.oldest(pairing.serial, afterId, lastId, MOST_PARTS);
    pairing.batchEnd = parts[parts.length - 1]?.id;
    remember();
    if (!parts.length) return 0;

    const upload = {
      session: parts[0].session,
      unit: "mg",
      times_ms: parts.flatMap((part) => part.times),
      samples: parts.flatMap((part) => part.samples),
      positions: parts.flatMap((part) => part.positions),
      battery: await batteryPercent(),
      sent: new Date().toISOString(),
    };
    const options = { key: pairing.key, timeoutMs: TIMEOUT_MS, controller: this.#controller };
    const answer = await post(this.#url, upload, options);
    const isRefused = REFUSED_FOR_GOOD.includes(answer.status);
    const isAcknowledged = answer.status === 201;
    noteKey(pairing, answer);
    this.unreachable = !(isAcknowledged || isRefused || answer.status === 401);

    if (isAcknowledged) {
      await this.#backlog.remove(parts);
      pairing.positions = answer.positions;
      this.acknowledgedUntil = upload.times_ms[upload.times_ms.length - 1];
      this.clockIsWrong = answer.bad_clock;
    } else if (isRefused) {
      this.#skippedUntil.set(pairing.serial, pairing.batchEnd);
      this.refusal = answer.error;
    }
    const isSettled = isAcknowledged || isRefused;
    if (isSettled) pairing.batchEnd = undefined;
    remember();
    return isSettled ? parts.length : 0;
  }
}

async function batteryPercent() {
  const battery = await navigator.getBattery?.().catch(() => null);
  return battery ? Math.round(battery.level * 100) : null;
}
