// Sends the form in the background, because a browser shows no progress for a large file.

const form = document.querySelector("form[data-largest]");
const bar = form.querySelector("progress");
const problem = form.querySelector("[role=alert]");
const button = form.querySelector("button");

function show(sending, message = "") {
  bar.hidden = !sending;
  button.disabled = sending;
  problem.textContent = message;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.elements.file.files[0].size > Number(form.dataset.largest)) return show(false, form.dataset.tooLarge);
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onloadend = () => {
    if (request.status !== 200) return show(false, form.dataset.failed);
    const error = request.response.querySelector("ul.errorlist, .notice.error:not(#emergencies *)");
    if (error) show(false, error.textContent);
    else location.reload();
  };
  request.responseType = "document";
  request.open("POST", location.href);
  request.send(new FormData(form));
  show(true);
});
