// Espruino's console, over Web Bluetooth's Nordic UART service.

const SERVICE = "6e400001-b5a3-f393-e0a9-e50e24dcca9e";
const TO_WATCH = "6e400002-b5a3-f393-e0a9-e50e24dcca9e";
const FROM_WATCH = "6e400003-b5a3-f393-e0a9-e50e24dcca9e";
const PACKET_BYTES = 20; // what every Bluetooth stack carries
const PATIENCE_MS = 30_000;
const RESET_MS = 1500;
const CLEAR_LINE = "\x03";
const NO_ECHO = "\x10";
const FLOW_CONTROL = /[\x11\x13]/g;
const CHUNK_BYTES = 384; // a command with this many fits the watch's input buffer, so none needs flow control

/** A value as Espruino source, in ASCII. */
export function literal(value) {
  return JSON.stringify(value).replace(/[^ -~]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

export class WatchConsole {
  #device;
  #toWatch;
  #received = "";
  #onChange = () => {};
  #commands = 0;

  /** Let the person choose a watch, and connect to it. It must be called from a click. */
  async connect() {
    const filters = [{ namePrefix: "Bangle.js" }];
    this.#device = await navigator.bluetooth.requestDevice({ filters, optionalServices: [SERVICE] });
    this.#device.addEventListener("gattserverdisconnected", () => this.#onChange());
    const service = await (await this.#device.gatt.connect()).getPrimaryService(SERVICE);
    this.#toWatch = await service.getCharacteristic(TO_WATCH);
    const fromWatch = await service.getCharacteristic(FROM_WATCH);
    fromWatch.addEventListener("characteristicvaluechanged", ({ target }) => {
      this.#received += new TextDecoder("latin1").decode(target.value).replace(FLOW_CONTROL, "");
      this.#onChange();
    });
    await fromWatch.startNotifications();
  }

  /** Stop what runs on the watch. Broomline's app saves its samples first. */
  async reset() {
    await this.#type(`${CLEAR_LINE}${NO_ECHO}reset()\n`);
    await new Promise((resolve) => setTimeout(resolve, RESET_MS));
  }

  /** Start the watch's clock again, and hang up, so that the phone can connect. */
  async leave() {
    if (!this.#device?.gatt.connected) return;
    await this.#type(`${NO_ECHO}load()\n`).catch(() => {});
    this.#device.gatt.disconnect();
  }

  /** Run a function's body on the watch, in which `storage` is its Storage, and give what it returns. */
  async run(body) {
    const mark = `#${++this.#commands}#`;
    const attempt = `try{r.value=(function(storage){${body}})(require("Storage"))}catch(e){r.error=""+e}`;
    this.#received = "";
    await this.#type(`${NO_ECHO}(function(r){${attempt}Bluetooth.println("${mark}"+JSON.stringify(r))})({})\n`);
    const answer = JSON.parse(await this.#lineAfter(mark));
    if (answer.error) throw new Error(answer.error);
    return answer.value;
  }

  /** Write a file of ASCII text and check it. `onProgress` is given the size of each chunk. */
  async write(name, text, onProgress) {
    await this.run(`storage.erase(${literal(name)})`);
    for (let offset = 0; offset < text.length; offset += CHUNK_BYTES) {
      const chunk = text.slice(offset, offset + CHUNK_BYTES);
      await this.run(`storage.write(${literal(name)},atob("${btoa(chunk)}"),${offset},${text.length})`);
      onProgress(chunk.length);
    }
    const checksum = await this.run(`return E.CRC32(storage.read(${literal(name)}))`);
    if (checksum >>> 0 !== crc32(new TextEncoder().encode(text))) throw new Error(`${name} arrived damaged`);
  }

  async #type(text) {
    const bytes = new TextEncoder().encode(text);
    for (let offset = 0; offset < bytes.length; offset += PACKET_BYTES) {
      await this.#toWatch.writeValue(bytes.slice(offset, offset + PACKET_BYTES));
    }
  }

  #lineAfter(mark) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(reject, PATIENCE_MS, new Error("The watch does not answer"));
      this.#onChange = () => {
        const line = this.#received.match(new RegExp(`${mark}(\\{.*)\\r\\n`));
        if (line) resolve(line[1]);
        else if (!this.#device.gatt.connected) reject(new Error("The watch disconnected"));
        else return;
        clearTimeout(timer);
      };
      this.#onChange();
    });
  }
}
