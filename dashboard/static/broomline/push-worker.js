// Shows the site's push messages, also while no page is open. It handles no requests.

self.addEventListener("push", (event) => {
  const { title, body, link, urgent } = event.data.json();
  // A reminder replaces the notification before it, and sounds again.
  const options = { body, data: link, tag: link, renotify: true, requireInteraction: urgent };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(event.notification.data));
});
