// The samples that the site has not yet acknowledged, in IndexedDB.
//
// A part is up to a second of them: {id, serial, session, times, samples, positions}. Ids rise with time.

const DATABASE = "broomline-recorder";
const PARTS = "parts";

function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function range(serial, afterId, lastId) {
  return IDBKeyRange.bound([serial, afterId], [serial, lastId], true);
}

export class Backlog {
  #database = null;
  #counts = new Map(); // of parts, by serial. Counting a shift's parts every second would be slow

  async open(serials) {
    await this.#connect();
    for (const serial of serials) await this.count(serial);
  }

  async count(serial) {
    this.#counts.set(serial, await this.#read((index) => index.count(range(serial, 0, Infinity))));
    return this.seconds(serial);
  }

  /** About how many seconds of samples wait. */
  seconds(serial) {
    return this.#counts.get(serial) ?? 0;
  }

  async add(part) {
    await this.#write((store) => store.add(part));
    this.#counts.set(part.serial, this.seconds(part.serial) + 1);
  }

  /** The oldest parts after one id and up to another, as far as they are of one session. */
  async oldest(serial, afterId, lastId, most) {
    const parts = await this.#read((index) => index.getAll(range(serial, afterId, lastId), most));
    const nextSession = parts.findIndex((part) => part.session !== parts[0].session);
    return nextSession < 0 ? parts : parts.slice(0, nextSession);
  }

  async newest(serial) {
    const cursor = await this.#read((index) => index.openCursor(range(serial, 0, Infinity), "prev"));
    return cursor?.value;
  }

  async remove(parts) {
    await this.#write((store) => parts.forEach((part) => store.delete(part.id)));
    await this.count(parts[0].serial);
  }

  async #connect() {
    const request = indexedDB.open(DATABASE, 1);
    request.onupgradeneeded = () => {
      const store = request.result.createObjectStore(PARTS, { keyPath: "id", autoIncrement: true });
      store.createIndex("serial", ["serial", "id"]);
    };
    this.#database = await result(request);
    this.#database.onclose = () => (this.#database = null); // Safari does this to a page in the background
  }

  async #read(ask) {
    if (!this.#database) await this.#connect();
    return result(ask(this.#database.transaction(PARTS).objectStore(PARTS).index("serial")));
  }

  async #write(change) {
    if (!this.#database) await this.#connect();
    const transaction = this.#database.transaction(PARTS, "readwrite");
    change(transaction.objectStore(PARTS));
    transaction.commit?.(); // at once, so that it completes even if the page is closing
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
  }
}
