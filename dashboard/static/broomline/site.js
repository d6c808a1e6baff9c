// Behaviour that any page can ask for with an attribute.

import { putBack, typedIn } from "./forms.js";

const QUIET_MS = 4000; // a region is not replaced under a hand that is at work in it
const LONGEST_FETCH_MS = 30_000; // a request that a weak network leaves hanging must not be the last
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";

const lastTouched = new WeakMap();
for (const type of ["input", "keydown", "pointerdown"]) {
  document.addEventListener(type, ({ target }) => {
    const region = target.closest?.("[data-refresh]");
    if (region) lastTouched.set(region, Date.now());
  });
}

function isInUse(region) {
  return lastTouched.get(region) > Date.now() - QUIET_MS;
}

/** Put the fresh region in the old one's place, with what was typed, opened and focused there. */
function replace(region, fresh) {
  const typed = typedIn(region);
  const opened = [...region.querySelectorAll("details")].map((details) => details.open);
  // Rows come and go, so the focus follows a control's identity, never its place.
  const identity = (control) => [control.form?.getAttribute("action"), control.name, control.href, control.textContent].join();
  const focused = region.contains(document.activeElement) && identity(document.activeElement);
  region.replaceWith(fresh);
  fresh.querySelectorAll("details").forEach((details, index) => (details.open ||= opened[index]));
  putBack(fresh, typed);
  [...fresh.querySelectorAll(FOCUSABLE)].find((control) => identity(control) === focused)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("refreshed"));
}

// The menu's counts and each <div id="…" data-refresh-along> are renewed from the page that a region fetched.
function refreshAlong(page) {
  for (const shown of document.querySelectorAll("#destinations, [data-refresh-along]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh && shown.textContent !== fresh.textContent) shown.replaceWith(fresh);
  }
}

// <div id="…" data-refresh="SECONDS"> is fetched again, until the page no longer asks for that.
async function refresh(id) {
  const region = document.getElementById(id);
  if (document.hidden || isInUse(region)) return setTimeout(refresh, 1000, id);
  try {
    const signal = AbortSignal.timeout?.(LONGEST_FETCH_MS);
    const response = await fetch(location.href, { headers: { "X-Refresh": id }, signal });
    if (response.redirected) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById(id);
    refreshAlong(page);
    if (fresh && !isInUse(region)) replace(region, fresh);
    document.body.classList.toggle("offline", !response.ok);
  } catch {
    document.body.classList.add("offline");
  }
  schedule(document.getElementById(id));
}

function schedule(region) {
  if (region.dataset.refresh) setTimeout(refresh, region.dataset.refresh * 1000, region.id);
}

document.querySelectorAll("[data-refresh]").forEach(schedule);

// <button data-print> prints the page.
document.addEventListener("click", (event) => event.target.closest("[data-print]") && print());
