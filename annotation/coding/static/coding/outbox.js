// Answers, flags and skips that the server has not confirmed yet, oldest first.
//
// Each has a key of its own in localStorage, so tabs never overwrite each other's. Where storage is off or
// full, it is kept in memory alone.

import { newKey } from "./server.js";

const SHORT_TEXT = 2000; // characters: enough to know a unit again, if all of it does not fit

function inStorage(work) {
  try {
    work(localStorage);
    return true;
  } catch {
    return false;
  }
}

export class Outbox {
  #entries = new Map();
  #inMemoryOnly = new Set();

  // `onOtherTab` gets each entry that another tab added, changed or got confirmed.
  constructor(name, onOtherTab) {
    this.prefix = `${name}:outbox:`;
    inStorage((storage) => Object.keys(storage).forEach((key) => this.#read(key, storage.getItem(key))));
    addEventListener("storage", ({ key, newValue }) => {
      // Only confirming takes an entry out. Clearing the storage does not.
      if (key === null) return this.entries.forEach((entry) => this.#store(entry));
      const entry = this.#read(key, newValue);
      if (entry) onOtherTab(entry);
    });
  }

  #read(key, value) {
    if (!key.startsWith(this.prefix)) return null;
    const id = key.slice(this.prefix.length);
    const entry = value ? JSON.parse(value) : this.#entries.get(id);
    if (value) this.#entries.set(id, entry);
    else this.#entries.delete(id);
    return entry;
  }

  #store(entry) {
    const id = entry.body.key;
    const write = (value) => inStorage((storage) => storage.setItem(this.prefix + id, JSON.stringify(value)));
    const shortened = () => ({ ...entry, unit: { ...entry.unit, text: `${entry.unit.text.slice(0, SHORT_TEXT)}…` } });
    this.#entries.set(id, entry);
    if (!write(entry) && !write(shortened())) this.#inMemoryOnly.add(id);
  }

  get entries() {
    return [...this.#entries.values()].sort((a, b) => a.order - b.order);
  }

  get waiting() {
    return this.entries.filter((entry) => !entry.refusal);
  }

  get refused() {
    return this.entries.filter((entry) => entry.refusal);
  }

  // Would it all outlive this page?
  get isStored() {
    return !this.#inMemoryOnly.size;
  }

  has(entry) {
    return this.#entries.has(entry.body.key);
  }

  // The body's key makes sending it twice harmless.
  add(path, unit, fields) {
    const order = Math.max(Date.now(), (this.entries.at(-1)?.order ?? 0) + 1);
    this.#store({ order, path, unit, body: { ...fields, item: unit.item, key: newKey() } });
  }

  refuse(entry, refusal) {
    if (this.has(entry)) this.#store({ ...entry, refusal });
  }

  remove({ body: { key } }) {
    this.#entries.delete(key);
    this.#inMemoryOnly.delete(key);
    inStorage((storage) => storage.removeItem(this.prefix + key));
  }
}
