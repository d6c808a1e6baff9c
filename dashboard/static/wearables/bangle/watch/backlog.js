// The batches that the site has not yet acknowledged. Each is a file, "broomline.NUMBER", that holds an upload's JSON.
// This runs on Espruino: see app.js.

const storage = require("Storage");

const PREFIX = "broomline.";
const RESERVE_BYTES = 65536; // for a call for help, and for the watch's own files
// Erased files leave room only after a compaction, which stops the watch for a long time. So a full store takes
// batches again only when that is worth it, and the compaction is done on the charger where possible.
const WORTH_COMPACTING_BYTES = 1048576;

const numbers = storage.list(/^broomline\.\d+$/).map((name) => parseInt(name.substr(PREFIX.length), 10));
numbers.sort((a, b) => a - b);
let nextNumber = numbers.length ? numbers[numbers.length - 1] + 1 : 1;
let unsaved = null; // a batch that could not be written. No other is made until it has gone
let hasSkipped = false;
let hasTrash = true;

function room() {
  const stats = storage.getStats();
  return stats.freeBytes + stats.trashBytes;
}

let isFull = room() < RESERVE_BYTES;

function reopenIfRoom() {
  if (isFull && !unsaved) isFull = room() < (numbers.length ? WORTH_COMPACTING_BYTES : RESERVE_BYTES);
}

exports.isFull = () => isFull;
exports.hasSkipped = () => hasSkipped;
exports.waiting = () => numbers.length + (unsaved ? 1 : 0);

exports.add = (batch) => {
  try {
    storage.write(PREFIX + nextNumber, batch);
    numbers.push(nextNumber++);
    isFull = room() < RESERVE_BYTES;
  } catch (error) {
    // Among the causes: the firmware will not compact on a low battery.
    unsaved = batch;
    isFull = true;
  }
};

exports.oldest = () => {
  if (!numbers.length) return unsaved;
  const batch = storage.read(PREFIX + numbers[0]);
  if (batch && batch[batch.length - 1] === "}") return batch;
  exports.removeOldest(); // the power failed before it was written
  return null;
};

exports.removeOldest = () => {
  if (numbers.length) storage.erase(PREFIX + numbers.shift());
  else unsaved = null;
  hasTrash = true;
  reopenIfRoom();
};

// The site will not take it. Its file stays, and is tried again after the next restart.
exports.skipOldest = () => {
  if (numbers.length) numbers.shift();
  else unsaved = null;
  hasSkipped = true;
  reopenIfRoom();
};

// With nothing left to send, a power cut in the middle can lose nothing.
exports.compactIfEmpty = () => {
  if (!hasTrash || exports.waiting() || hasSkipped) return;
  hasTrash = false;
  if (storage.getStats().trashBytes > WORTH_COMPACTING_BYTES) storage.compact(true);
};
