// Sends edits in order. They wait in the browser's storage, so a dead spot or a closed tab loses none.
// An edit is {start, end, labels}: those labels replace whatever lay from start to end.

const badge = document.getElementById("saving");
const KEY = `labels ${badge.dataset.user} ${badge.dataset.url}`;
const RETRY_MS = 3000;
let sending = false;

export const unsent = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");
const keep = (edits) => (edits.length ? localStorage.setItem(KEY, JSON.stringify(edits)) : localStorage.removeItem(KEY));

export function save(edit) {
  keep([...unsent().filter((older) => older.start < edit.start || older.end > edit.end), edit]);
  send();
}

export function refuse(reason) {
  Object.assign(document.getElementById("refused"), { hidden: !reason, textContent: reason });
}

export function clockTime(seconds) {
  return new Date(seconds * 1000).toISOString().slice(seconds < 3600 ? 14 : 11, 19);
}

function show(state, look) {
  Object.assign(badge, { hidden: false, textContent: badge.dataset[state], className: `badge ${look}` });
}

async function send() {
  if (sending || !unsent().length) return;
  sending = true;
  const body = JSON.stringify(unsent()[0]);
  if (!badge.classList.contains("warning")) show("saving", "");
  const request = { method: "POST", body, headers: { "X-CSRFToken": badge.dataset.token }, signal: AbortSignal.timeout(20000) };
  const response = await fetch(badge.dataset.url, request).catch(() => null);
  sending = false;
  if (![204, 400].includes(response?.status)) {
    show("offline", "warning");
    return setTimeout(send, RETRY_MS);
  }
  keep(unsent().filter((edit) => JSON.stringify(edit) !== body));
  send();
  if (!unsent().length) show("saved", "success");
  if (!response.ok) badge.hidden = true;
  refuse(response.ok ? "" : await response.text());
}

send();
