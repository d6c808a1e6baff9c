// Spare rows of working hours show one at a time.
const spare = [...document.querySelectorAll(".shift-hours")]
  .slice(1)
  .filter((row) => ![...row.querySelectorAll("[type=time]")].some((input) => input.value));
const more = document.querySelector("[data-more-hours]");
spare.forEach((row) => (row.hidden = true));
more?.addEventListener("click", () => {
  const row = spare.shift();
  row.hidden = false;
  row.querySelector("input").focus();
  more.hidden = !spare.length;
});
if (more) more.hidden = !spare.length;

// The server keeps no copy of a sheet, so its file is made here.
const download = document.querySelector("[data-sheet]");
if (download) {
  const text = JSON.parse(document.getElementById("sheet").textContent);
  download.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
}
