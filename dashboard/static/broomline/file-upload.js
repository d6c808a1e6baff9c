// Sends the form in the background, because a browser shows no progress for a large file.

const form = document.querySelector("form[data-largest]");
const [bar, problem, button] = ["progress", "[role=alert]", "button"].map((part) => form.querySelector(part));

function show(sending, message = "") {
  [bar.hidden, button.disabled, problem.textContent] = [!sending, sending, message];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.elements.file.files[0].size > Number(form.dataset.largest)) return show(false, form.dataset.tooLarge);
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.onloadend = () => {
    if (request.status !== 200) return show(false, form.dataset.failed);
    const error = request.response.querySelector("ul.errorlist, .notice.error");
    error ? show(false, error.textContent) : location.reload();
  };
  request.responseType = "document";
  request.open("POST", location.href);
  request.send(new FormData(form));
  show(true);
});
