// A stretch that is picked on the shift's timeline fills in the form to correct or dispute it.
const form = document.getElementById("stretch");
const shortcut = document.getElementById("picked");
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: form.dataset.zone });

document.addEventListener("stretch", ({ detail }) => {
  form.closest("details").open = true;
  for (const edge of ["start", "end"]) {
    const second = Math.round(detail[edge]);
    form.elements[edge].value = clock.format(second * 1000);
    form.elements[`${edge}_second`].value = second;
  }
  // The form is far below the timeline, so a button leads there until it is in sight.
  shortcut.hidden = form.getBoundingClientRect().top < innerHeight;
});

new IntersectionObserver(([seen]) => (shortcut.hidden ||= seen.isIntersecting)).observe(form);
