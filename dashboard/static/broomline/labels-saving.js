// Sends label edits in order, from any page. They wait in the browser's storage, so a dead spot, a closed tab or an
// ended login loses none. An edit is {start, end, labels}: those labels replace whatever lay from start to end.

const RETRY_MS = 3000;
const TIMEOUT_MS = 20000;
const notice = document.getElementById("unsent-labels");
const badge = document.getElementById("saving"); // only the two pages that make labels have one
const ownUrl = badge?.dataset.url;
// There is one queue for each worker, stored under this prefix and the address that it is sent to.
const PREFIX = `labels ${notice.dataset.user} `;
let sending = false;
let refusal = "";

export function unsent(url = ownUrl) {
  return JSON.parse(localStorage.getItem(PREFIX + url) ?? "[]");
}

function keep(url, edits) {
  if (edits.length) localStorage.setItem(PREFIX + url, JSON.stringify(edits));
  else localStorage.removeItem(PREFIX + url);
}

export function save(edit) {
  const notCovered = unsent().filter((older) => older.start < edit.start || older.end > edit.end);
  keep(ownUrl, [...notCovered, edit]);
  send();
}

// Shows why something was not saved, until it is called again with no reason.
export function refuse(reason) {
  refusal = reason;
  const place = badge ? document.getElementById("refused") : notice;
  place.hidden = !reason;
  place.textContent = reason;
}

export function clockTime(seconds) {
  const withHours = new Date(seconds * 1000).toISOString().slice(11, 19);
  return seconds < 3600 ? withHours.slice(3) : withHours;
}

const LOOKS = { saving: "", saved: "success", offline: "warning", loggedOut: "error", refused: "error" };

function show(state) {
  if (badge) {
    badge.hidden = false;
    badge.textContent = badge.dataset[state];
    badge.className = `badge ${LOOKS[state]}`;
    document.getElementById("logged-out").hidden = state !== "loggedOut";
  } else if (!refusal) {
    notice.hidden = state !== "offline" && state !== "loggedOut";
    notice.textContent = notice.dataset.waiting;
  }
}

function nextUrl() {
  return Object.keys(localStorage).find((key) => key.startsWith(PREFIX))?.slice(PREFIX.length);
}

async function post(url, body) {
  const response = await fetch(url, {
    method: "POST",
    body,
    headers: { "Content-Type": "application/json", "X-CSRFToken": notice.dataset.token },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) return { failure: "loggedOut" };
  if (response.status === 200) return await response.json();
  if (response.status === 400) return { warning: await response.text() };
  if (response.status === 404) return { warning: notice.dataset.gone };
  return { failure: "offline" };
}

async function send() {
  const url = nextUrl();
  // A tab in the background leaves the queues to the one in use, so that edits do not overtake each other.
  if (sending || !url || (document.hidden && !badge)) return;
  sending = true;
  if (!badge?.matches(".warning, .error")) show("saving");
  const body = JSON.stringify(unsent(url)[0]);
  const { failure, warning, labelled } = await post(url, body).catch(() => ({ failure: "offline" }));
  sending = false;
  if (failure) {
    show(failure);
    // After a new login this page's token is void, so the next page that loads sends them.
    if (failure === "offline") setTimeout(send, RETRY_MS);
    return;
  }
  keep(url, unsent(url).filter((edit) => JSON.stringify(edit) !== body));
  if (warning) refuse(warning);
  if (labelled && url === ownUrl) document.dispatchEvent(new CustomEvent("labels-saved", { detail: labelled }));
  if (nextUrl()) send();
  else show(refusal ? "refused" : "saved");
}

document.addEventListener("visibilitychange", send);
send();
