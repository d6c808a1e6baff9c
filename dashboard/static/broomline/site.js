// Behaviour that any page can ask for with an attribute.

// <div id="…" data-refresh="SECONDS"> is fetched again, until the page no longer asks for that.
async function refresh(id) {
  const region = document.getElementById(id);
  const inUse = region.contains(document.activeElement) || !getSelection().isCollapsed;
  if (!document.hidden && !inUse) {
    try {
      const response = await fetch(location.href, { headers: { "X-Refresh": id } });
      if (response.redirected) return location.reload();
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      region.replaceWith(page.getElementById(id) ?? region);
      document.dispatchEvent(new Event("refreshed"));
      document.body.classList.toggle("offline", !response.ok);
    } catch {
      document.body.classList.add("offline");
    }
  }
  schedule(document.getElementById(id));
}

function schedule(region) {
  if (region.dataset.refresh) setTimeout(refresh, region.dataset.refresh * 1000, region.id);
}

document.querySelectorAll("[data-refresh]").forEach(schedule);

// <form data-confirm="QUESTION"> asks first.
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// <button data-print> prints the page.
document.addEventListener("click", (event) => event.target.closest("[data-print]") && print());

// On a phone the tabs scroll sideways; the current one starts in view.
for (const tab of document.querySelectorAll(":is(.bar nav, .tabs) [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().left - (innerWidth - tab.offsetWidth) / 2;
}
