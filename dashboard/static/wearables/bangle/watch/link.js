// Requests to the site, through Gadgetbridge on the wearer's phone. This runs on Espruino: see app.js.
//
// A request is a line of JSON over Bluetooth, and its answer a call of GB(). Bangle.http does the same, but prints the
// line at once. That stops the watch for as long as the line takes, and the sensor keeps no samples meanwhile.

const PIECE_BYTES = 100; // the firmware's buffer takes 256 without waiting
const PIECE_MS = 50; // 2,000 bytes a second, where Bluetooth carries about 2,500
const TIMEOUT_MS = 20000;

let request = null; // {id, onAnswer, timer}

function finish(answer) {
  const finished = request;
  request = null;
  clearTimeout(finished.timer);
  finished.onAnswer(answer);
}

function writeFrom(line, offset) {
  if (!exports.isConnected()) return finish({ status: 0 });
  Bluetooth.write(line.substr(offset, PIECE_BYTES));
  const rest = offset + PIECE_BYTES;
  if (rest < line.length) request.timer = setTimeout(writeFrom, PIECE_MS, line, rest);
  else request.timer = setTimeout(finish, TIMEOUT_MS, { status: 0 });
}

// The phone passes on no HTTP status, so the site puts it in the body. Any other body is not the site's.
function readAnswer(event) {
  try {
    const answer = JSON.parse(event.resp);
    if (typeof answer.status === "number") return answer;
  } catch (error) {
    // It is the phone's own error, or a hotspot's login page.
  }
  return { status: 0 };
}

const otherHandler = global.GB;
global.GB = (event) => {
  if (event.t === "http" && request && event.id === request.id) finish(readAnswer(event));
  else if (otherHandler) otherHandler(event);
};

exports.isConnected = () => NRF.getSecurityStatus().connected;
exports.isBusy = () => request !== null;
exports.timeToSendMs = (bytes) => (bytes / PIECE_BYTES) * PIECE_MS;

// Post JSON, and call `onAnswer` with the site's answer. Its `status` is 0 if there was none.
exports.post = (url, key, body, onAnswer) => {
  // An answer can come late, even after a restart, and must never pass for another request's.
  const id = Math.round(Date.now()) + "-" + Math.round(Math.random() * 1e9);
  const headers = { Authorization: "Bearer " + key, "Content-Type": "application/json" };
  const message = { t: "http", id: id, method: "post", url: url, timeout: TIMEOUT_MS, headers: headers, body: body };
  request = { id: id, onAnswer: onAnswer };
  // The first line break ends whatever was left half written.
  request.timer = setTimeout(writeFrom, 0, "\r\n" + JSON.stringify(message) + "\r\n", 0);
};

// Drop the request under way. Its `onAnswer` is never called.
exports.abandon = () => {
  if (request) clearTimeout(request.timer);
  request = null;
};
