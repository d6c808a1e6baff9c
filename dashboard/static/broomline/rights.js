// A stretch that is picked on the shift's timeline fills in the form to correct or dispute it.
document.addEventListener("stretch", ({ detail }) => {
  const form = document.getElementById("stretch");
  const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: form.dataset.zone });
  for (const edge of ["start", "end"]) {
    const second = Math.round(detail[edge]);
    form.elements[edge].value = clock.format(second * 1000);
    form.elements[`${edge}_second`].value = second;
  }
});
