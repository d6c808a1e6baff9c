// Requests to the site's API for devices.

const PAIRING_TIMEOUT_MS = 30_000;

/**
 * Post a message, and give the site's answer with its `status`.
 *
 * The status is 0 if the site gave no answer. A page from a proxy or a hotspot's login counts as none.
 */
export async function post(url, message, { key, timeoutMs, controller = new AbortController() }) {
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  try {
    let body = new Blob([JSON.stringify(message)]);
    if (message.samples && "CompressionStream" in window) {
      body = await new Response(body.stream().pipeThrough(new CompressionStream("gzip"))).blob();
      headers["Content-Encoding"] = "gzip";
    }
    const response = await fetch(url, { method: "POST", headers, body, signal: controller.signal, redirect: "error" });
    return { ...(await response.json()), status: response.status };
  } catch {
    return { status: 0 };
  } finally {
    clearTimeout(timer);
  }
}

/** Exchange a card's code for `{serial, key, positions}`, or give `{problem}`. */
export async function pair(url, code) {
  const answer = await post(url, { code, for_movement: true }, { timeoutMs: PAIRING_TIMEOUT_MS });
  if (answer.status === 400) return { problem: "wrong-code" };
  if (answer.code === "is_tracker") return { problem: "tracker" };
  if (answer.status !== 201) return { problem: "no-answer" };
  return { serial: answer.serial, key: answer.key, positions: answer.positions };
}

/** The code that a scanned card left after the #. It is taken out of the address, so that no history keeps it. */
export function takeScannedCode() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  return code;
}
