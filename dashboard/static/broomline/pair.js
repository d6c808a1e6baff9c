// A card's QR code holds the code after the #, where it reaches no server.

if (location.hash) {
  document.querySelector("[name=code]").value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
