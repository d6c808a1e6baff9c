// A card's QR code holds the code after the #, where it reaches no server. Our own apps' pages take it the same way.

const field = document.querySelector("[name=code]");

if (location.hash) {
  field.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}

for (const link of document.querySelectorAll("[data-takes-code]")) {
  link.addEventListener("click", () => (link.hash = field.value.normalize("NFKC").replace(/[^\w-]/g, "")));
}
