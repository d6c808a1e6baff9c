// What the recorder remembers between visits, apart from its samples.

const NAME = "broomline-recorder";

let isRemembering = true;

export const memory = {
  // The last is in use. Earlier ones stay while they have samples to send, since those are another device's.
  // Each is {serial, key, positions, trial, revoked, batchEnd}.
  pairings: [],
  recordedUntil: null, // the last sample's time, unless the wearer stopped the recording
  unconfirmed: [], // parts on their way into the backlog. A page that closes may take that write with it
  call: null, // the latest call for help; see help.js
};

/** Read the memory. It throws where the browser forbids storage. */
export function recall() {
  Object.assign(memory, JSON.parse(localStorage.getItem(NAME)));
}

/** Another tab has taken over, and this one's memory would overwrite newer. */
export function stopRemembering() {
  isRemembering = false;
}

export function remember() {
  if (!isRemembering) return;
  try {
    localStorage.setItem(NAME, JSON.stringify(memory));
  } catch {
    // A full disk must not stop a call for help, or the sending that frees it.
  }
}

export function currentPairing() {
  return memory.pairings[memory.pairings.length - 1];
}

/** Note what an answer says of the key. A refused one is still tried, since an admin can undo a revocation. */
export function noteKey(pairing, { status }) {
  if (status === 401) pairing.revoked = true;
  if (status === 201) pairing.revoked = false;
}
