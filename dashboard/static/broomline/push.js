// Subscribes this browser to the site's notifications, and hands the subscription to the form.

const form = document.getElementById("push");

function showProblem(name) {
  for (const notice of form.querySelectorAll("[data-problem]")) notice.hidden = notice.dataset.problem !== name;
}

function activated(registration) {
  const worker = registration.installing ?? registration.waiting;
  if (registration.active) return Promise.resolve();
  return new Promise((resolve) => worker.addEventListener("statechange", () => registration.active && resolve()));
}

async function turnOn() {
  if (!("PushManager" in window && "serviceWorker" in navigator)) return showProblem("unsupported");
  if ((await Notification.requestPermission()) !== "granted") return showProblem("denied");
  try {
    const registration = await navigator.serviceWorker.register(form.dataset.worker);
    await activated(registration);
    // An old subscription may have been ended by its service, or made for a former key.
    await (await registration.pushManager.getSubscription())?.unsubscribe();
    const options = { userVisibleOnly: true, applicationServerKey: form.dataset.key };
    const { endpoint, keys } = (await registration.pushManager.subscribe(options)).toJSON();
    const name = navigator.userAgentData?.platform ?? navigator.platform;
    for (const [field, value] of Object.entries({ endpoint, name, ...keys })) form.elements[field].value = value;
    form.requestSubmit();
  } catch {
    showProblem("failed");
  }
}

form?.querySelector("button").addEventListener("click", turnOn);
