// The browser's half of dashboard/submissions.py: nothing typed is lost, and Back does not make a form act twice.

const TYPED = "typed"; // in sessionStorage, from sending a form until the next page of a login
const LONGEST_KEPT_MS = 60 * 60 * 1000;
const user = document.body.dataset.user;

function fieldsIn(root) {
  const skipped = ["hidden", "password", "file"];
  return [...root.querySelectorAll("input[name], select[name], textarea[name]")].filter(
    (field) => !skipped.includes(field.type) && field.autocomplete !== "off" && field.autocomplete !== "one-time-code",
  );
}

function isTickable(field) {
  return field.type === "checkbox" || field.type === "radio";
}

function keyOf(field) {
  return JSON.stringify([field.form?.getAttribute("action"), field.name, isTickable(field) && field.value]);
}

/** What the fields inside an element hold, but for secrets and files. */
export function typedIn(root) {
  return Object.fromEntries(fieldsIn(root).map((field) => [keyOf(field), field[isTickable(field) ? "checked" : "value"]]));
}

export function putBack(root, typed) {
  for (const field of fieldsIn(root)) {
    const property = isTickable(field) ? "checked" : "value";
    const value = typed[keyOf(field)];
    if (value === undefined || value === field[property]) continue;
    field[property] = value;
    field.closest("details")?.setAttribute("open", "");
    field.closest("[hidden]")?.removeAttribute("hidden");
  }
}

function keepTyped(form) {
  const switchesLanguage = "language" in form.elements;
  // The login page must not replace what waits for the login to begin again.
  if (!user && sessionStorage.getItem(TYPED)) return;
  const typed = typedIn(switchesLanguage ? document : form);
  sessionStorage.setItem(TYPED, JSON.stringify({ user, page: location.pathname, at: Date.now(), switchesLanguage, typed }));
}

function restoreTyped() {
  const kept = JSON.parse(sessionStorage.getItem(TYPED));
  const waitsForLogin = kept?.user && !user && kept.at > Date.now() - LONGEST_KEPT_MS;
  const unsent = document.cookie.match(/(?:^|; )unsent=([\w-]+)/)?.[1];
  if (waitsForLogin && unsent) return;
  sessionStorage.removeItem(TYPED);
  if (unsent) document.cookie = "unsent=; max-age=0; path=/";
  if (!kept || kept.user !== user || kept.page !== location.pathname) return;
  if (unsent || kept.switchesLanguage) putBack(document, kept.typed);
  document.getElementById("not-sent").hidden = unsent !== "login-ended";
}

let cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
addEventListener("pageshow", (event) => (cameBack ||= event.persisted));

/** Note the form's token in the browser's history. After Back, send that token too, so that a repeat is known. */
function linkToEarlierSending(form) {
  const action = form.getAttribute("action") ?? "";
  const tokens = (cameBack && history.state?.tokens) || {};
  if (tokens[action] && !form.elements.earlier_token) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "earlier_token", value: tokens[action] }));
  }
  tokens[action] ??= form.elements.csrfmiddlewaretoken.value;
  history.replaceState({ ...history.state, tokens }, "");
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  // <form data-confirm="QUESTION"> asks first.
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  if (event.defaultPrevented || !form.elements.csrfmiddlewaretoken) return;
  keepTyped(form);
  linkToEarlierSending(form);
});

restoreTyped();
