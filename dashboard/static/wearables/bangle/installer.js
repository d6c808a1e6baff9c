// Installs the app, its words and its key on a Bangle.js 2.

import { pair, takeScannedCode } from "../api.js";
import { literal, WatchConsole } from "./console.js";

const MODULES = ["app.js", "backlog.js", "link.js"];
const APP = "broomline.app.js";
const SETTINGS = "broomline.json";
const OLDEST_FIRMWARE = [2, 20];
const BATCHES = String.raw`storage.list(/^broomline\.\d+$/)`;
const PICTURE = { width: 176, height: 44 };

const form = document.getElementById("install");
const button = form.querySelector("button");
const progress = form.querySelector("progress");

/** Why the installation stopped, as the name of a notice in the template. */
class Stopped extends Error {}

function show(notice, detail = "") {
  for (const element of document.querySelectorAll("[data-notice]")) element.hidden = element.dataset.notice !== notice;
  for (const element of document.querySelectorAll("[data-detail]")) element.textContent = detail;
}

/** One or two lines of text as an Espruino image, in base64: one bit a pixel, with a clear ground. */
function picture(lines) {
  const { width, height } = PICTURE;
  const context = Object.assign(document.createElement("canvas"), PICTURE).getContext("2d");
  context.textAlign = "center";
  context.textBaseline = "middle";
  lines.forEach((line, index) => {
    context.font = index ? "16px sans-serif" : "bold 20px sans-serif";
    context.fillText(line, width / 2, (height * (index + 0.55)) / lines.length, width - 4);
  });
  const { data } = context.getImageData(0, 0, width, height);
  const bits = new Uint8Array((width * height) / 8);
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (data[4 * pixel + 3] > 110) bits[pixel >> 3] |= 0x80 >> (pixel & 7);
  }
  const oneBitWithClearColour = 0x81;
  return btoa(String.fromCharCode(width, height, oneBitWithClearColour, 0, ...bits));
}

/** The app's files, by their names on the watch. */
async function appFiles() {
  const files = {};
  for (const name of MODULES) {
    const response = await fetch(new URL(`watch/${name}`, import.meta.url)).catch(() => null);
    if (!response?.ok) throw new Stopped("no-answer");
    files[`broomline.${name}`] = await response.text();
  }
  const words = {};
  for (const phrase of document.querySelectorAll("[data-phrase]")) {
    words[phrase.dataset.phrase] = picture([...phrase.children].map((line) => line.textContent));
  }
  files["broomline.words"] = JSON.stringify(words);
  files["broomline.info"] = JSON.stringify({ id: "broomline", name: "Broomline", type: "clock", src: APP });
  return files;
}

async function checkModel(watch) {
  const [hardware, firmware] = await watch.run("return [process.env.HWVERSION,process.env.VERSION]");
  if (hardware !== 2) throw new Stopped("wrong-model");
  const [major, minor] = firmware.split("v").map((part) => parseInt(part, 10));
  if ((major - OLDEST_FIRMWARE[0] || minor - OLDEST_FIRMWARE[1]) < 0) throw new Stopped("old-firmware");
}

/** The settings for the watch: a new key's if there is a code, or else those that it has. */
async function chooseSettings(watch, code) {
  const [text, unsent] = await watch.run(`return [storage.read("${SETTINGS}")||"null",${BATCHES}.length]`);
  const former = JSON.parse(text);
  const { uploads, events } = form.dataset;
  const isOurs = former && new URL(former.uploads).origin === new URL(uploads).origin;
  if (!code && !isOurs) throw new Stopped("needs-code");
  const pairing = code ? await pair(form.dataset.pair, code) : former;
  if (pairing.problem) throw new Stopped(pairing.problem);

  // Under another key, the samples that wait would become another wearer's.
  const isSameDevice = isOurs && former.serial === pairing.serial;
  if (unsent && !isSameDevice && !form.elements.discard.checked) {
    throw new Stopped("unsent", { cause: former?.serial });
  }
  return { settings: { ...pairing, uploads, events }, isSameDevice };
}

/** Copy every file under a passing name first, so that a broken link leaves the watch as it was. */
async function install(watch, code) {
  const files = await appFiles();
  await watch.reset();
  await checkModel(watch);
  const { settings, isSameDevice } = await chooseSettings(watch, code);
  files[SETTINGS] = literal(settings);

  progress.max = Object.values(files).join("").length;
  progress.value = 0;
  for (const [name, text] of Object.entries(files)) {
    await watch.write(`${name}~`, text, (bytes) => (progress.value += bytes));
  }
  const forgetFormerWearer = `${BATCHES}.concat(["broomline.state","broomline.call"]).forEach(n=>storage.erase(n));`;
  // A large file is copied in pieces, because the watch needs the whole of a write in its memory.
  const putInPlace = `${literal(Object.keys(files))}.forEach(n=>{
    var size=storage.read(n+"~").length;
    storage.erase(n);
    for(var i=0;i<size;i+=1024)storage.write(n,storage.read(n+"~",i,1024),i,size);
    storage.erase(n+"~")});`;
  const makeClock = `var s=storage.readJSON("setting.json",1)||{};
    s.clock="${APP}";s.clockHasWidgets=false;storage.writeJSON("setting.json",s);`;
  const setTime = `setTime(${Date.now() / 1000});`;
  await watch.run([isSameDevice ? "" : forgetFormerWearer, putInPlace, makeClock, setTime].join("").replace(/\n */g, ""));
  return settings.serial;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const watch = new WatchConsole();
  button.disabled = true;
  try {
    await watch.connect();
    show("installing");
    const serial = await install(watch, form.elements.code.value.trim());
    form.reset();
    show("installed", serial);
  } catch (error) {
    if (error instanceof Stopped) show(error.message, error.cause);
    else show(error.name === "NotFoundError" ? "none-chosen" : "broke-off", error.message);
  }
  await watch.leave();
  button.disabled = false;
});

form.elements.code.value = takeScannedCode();
button.disabled = false; // before this script, a press would have put the code into the address
if (!navigator.bluetooth) {
  show("no-bluetooth");
  form.hidden = true;
}
