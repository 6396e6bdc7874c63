// Keeps a copy of the page, so that it can open without a network and say that warnings are off.
const CACHE = "banksman-worker";
const PARTS = ["main.js", "display.js", "queue.js", "server.js", "sounds.js", "state.js", "texts.js", "worker.css", "texts/en.json", "texts/es.json"];

self.addEventListener("install", (event) => {
  const addresses = ["/worker", ...PARTS.map((name) => `/static/worker/${name}`)];
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(addresses)));
});

self.addEventListener("fetch", (event) => {
  if (new URL(event.request.url).pathname.startsWith("/api/")) return;
  event.respondWith(
    fetch(event.request).then(
      async (response) => {
        if (response.ok) await (await caches.open(CACHE)).put(event.request, response.clone());
        return response;
      },
      () => caches.match(event.request),
    ),
  );
});
