// Shows the offline page in place of any page that cannot be fetched. It stores nothing.
// It never calls skipWaiting(): Chromium can hang a page that is loading while one worker replaces another.

const OFFLINE_PAGE = {{ page|safe }};

// With preloading, a page's request does not wait for this worker to start.
addEventListener("activate", (event) => event.waitUntil(registration.navigationPreload?.enable()));

addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate" && event.request.method === "GET") event.respondWith(pageOrOffline(event));
});

async function pageOrOffline(event) {
  try {
    return (await event.preloadResponse) ?? (await fetch(event.request));
  } catch {
    return new Response(OFFLINE_PAGE, { headers: { "Content-Type": "text/html; charset=utf-8" } });
  }
}
