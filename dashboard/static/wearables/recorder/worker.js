// Lets the recorder's page load without a link. The script that imports this one gives CACHE, PAGE and FILES.

const PREFIX = "broomline-recorder-";
const PATIENCE_MS = 3000; // a weak link must not hold up a recording that waits to go on

self.addEventListener("install", (event) => {
  event.waitUntil(caches.open(PREFIX + CACHE).then((cache) => cache.addAll([PAGE, ...FILES])));
  self.skipWaiting();
});

self.addEventListener("activate", (event) => event.waitUntil(dropFormerCaches()));

self.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (event.request.method !== "GET") return;
  if (pathname === PAGE) event.respondWith(freshOrKeptPage(event.request));
  else if (FILES.includes(pathname)) event.respondWith(keptFile(event.request));
});

async function dropFormerCaches() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== PREFIX + CACHE) await caches.delete(name);
  }
}

function kept(request) {
  return caches.match(request, { cacheName: PREFIX + CACHE, ignoreVary: true });
}

async function freshOrKeptPage(request) {
  const fresh = fetch(request);
  const tooLate = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const answer = await Promise.race([fresh, tooLate]).catch(() => null);
  return answer?.ok ? answer : ((await kept(PAGE)) ?? fresh);
}

async function keptFile(request) {
  return (await kept(request)) ?? fetch(request);
}
