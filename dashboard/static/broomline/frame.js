// What surrounds every page: the search box, the offline page, and leaving nothing behind at a logout.

const TYPING_PAUSE_MS = 150;
const UNSENT_LABELS = "labels "; // how their keys begin; see labels-saving.js

function suggestWhileTyping(finder) {
  const box = finder.elements.find;
  const list = finder.querySelector(".found");
  let timer;

  async function suggest() {
    const text = box.value.trim();
    if (!text) return list.replaceChildren();
    const address = `${finder.action}?${new URLSearchParams({ find: text, brief: 1 })}`;
    const response = await fetch(address, { redirect: "error" }).catch(() => null);
    const found = response?.ok ? await response.text() : "";
    if (text === box.value.trim()) list.innerHTML = found;
  }

  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, TYPING_PAUSE_MS);
  });
  // Safari gives a link no focus, so a press on one would close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  finder.addEventListener("keydown", (event) => {
    if (event.key === "Escape") document.activeElement.blur();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [box, ...list.querySelectorAll("a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, textarea, select")) return;
    event.preventDefault();
    box.select();
  });
}

/** Phones are shared. Samples that wait to be sent are a watch's, not the login's, and stay. */
function forgetAtLogout(form) {
  form.addEventListener("submit", (event) => {
    const unsent = Object.keys(localStorage).filter((key) => key.startsWith(`${UNSENT_LABELS}${document.body.dataset.user} `));
    if (unsent.length && !confirm(form.dataset.unsent)) return event.preventDefault();
    for (const key of unsent) localStorage.removeItem(key);
    addEventListener("pagehide", () => sessionStorage.clear());
    closeNotifications();
  });
}

async function closeNotifications() {
  for (const registration of (await navigator.serviceWorker?.getRegistrations()) ?? []) {
    for (const notification of (await registration.getNotifications?.()) ?? []) notification.close();
  }
}

function installOfflinePage() {
  const address = document.body.dataset.offlineWorker;
  navigator.serviceWorker?.register(address).catch(() => {}); // a private window may refuse, and needs none
}

document.querySelectorAll(".finder").forEach(suggestWhileTyping);
document.querySelectorAll("#log-out").forEach(forgetAtLogout);
if (document.body.dataset.user) addEventListener("load", installOfflinePage);
