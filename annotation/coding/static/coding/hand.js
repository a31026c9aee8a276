// The units that are leased to this person, kept in step with the server while the outbox is sent.

import { Outbox } from "./outbox.js";
import { call, Trouble } from "./server.js";

const RETRY_MS = 1500;
const LOOK_AGAIN_MS = 3000;
const RENEW_MS = 4 * 60 * 1000; // well within a lease
const SERVER_ERRORS = 3; // on one entry, before it makes way for the others

const settles = (entry) => entry.path !== "flags";

export class Hand {
  units = [];
  why = "loading"; // there is no unit
  trouble = null;
  #settled = new Set(); // items dealt with since the call in flight was made, which its reply may still list
  #wanted = null; // a call to make once the outbox is empty
  #sending = false;
  #errors = 0;
  #heardAt = 0;
  #timer;

  // `onChange` gets the server's `reply` and the `entry` that it confirms, or an entry `ofOtherTab`, or neither.
  constructor(name, revision, onChange) {
    this.revision = revision;
    this.onChange = onChange;
    this.outbox = new Outbox(name, (entry) => {
      this.#settle(entry);
      this.#later(RETRY_MS); // that tab may be closed before it has sent it
      onChange({ ofOtherTab: settles(entry) && !entry.refusal && entry });
    });

    // A tab that closes frees the hand, which one that stays open must take again.
    // So must this one, if it is a reload whose first call overtakes that of the page before it.
    this.#later(RETRY_MS);
    const tabs = new BroadcastChannel(name);
    tabs.onmessage = () => this.#later(RETRY_MS);
    addEventListener("pagehide", () => {
      if (this.outbox.entries.length) return;
      call("put-down", {}, { keepalive: true }).catch(() => {});
      tabs.postMessage("left");
    });
    addEventListener("beforeunload", (event) => this.outbox.isStored || event.preventDefault());
    for (const type of ["online", "visibilitychange", "pageshow"]) addEventListener(type, () => this.#wake());
    for (const type of ["keydown", "pointerdown", "wheel"]) {
      addEventListener(type, () => Date.now() - this.#heardAt > RENEW_MS && this.#wake(), { passive: true });
    }
  }

  send(path, unit, fields = {}) {
    this.outbox.add(path, unit, fields);
    this.#settle({ path, body: unit });
    this.#drain();
  }

  ask(path = "next") {
    this.#wanted = path;
    this.#drain();
  }

  #settle(entry) {
    if (!settles(entry)) return;
    this.#settled.add(entry.body.item);
    this.units = this.units.filter((unit) => unit.item !== entry.body.item);
  }

  // A hidden tab still sends, but takes no units.
  #wake() {
    if (document.hidden) this.#drain();
    else this.ask(this.#wanted ?? "next");
  }

  #later(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#wake(), delay);
  }

  async #drain() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.outbox.waiting.length || this.#wanted) await this.#exchange(this.outbox.waiting[0]);
      if (!this.units.length) this.#later(LOOK_AGAIN_MS);
    } catch (error) {
      this.#later(RETRY_MS);
      if (!(error instanceof Trouble)) throw error;
      this.trouble = error.kind;
      this.onChange({});
    } finally {
      this.#sending = false;
    }
  }

  async #exchange(entry) {
    const known = new Map([...this.outbox.entries.map(({ unit }) => unit), ...this.units].map((unit) => [unit.item, unit]));
    const path = entry?.path ?? this.#wanted;
    this.#settled.clear();
    let reply;
    try {
      reply = await call(path, { ...entry?.body, have: [...known.keys()].slice(-100), panel: this.revision });
    } catch (error) {
      const givesUp = error.kind === "refused" || (error.kind === "failed" && ++this.#errors >= SERVER_ERRORS);
      if (!entry || !givesUp) throw error;
      this.outbox.refuse(entry, { reason: error.message });
      [this.#errors, this.trouble] = [0, null];
      this.#wanted ??= "next";
      return this.onChange({});
    }
    if (entry) this.outbox.remove(entry);
    if (this.#wanted === path || this.#wanted === "next") this.#wanted = null;
    for (const unsent of this.outbox.entries) this.#settle(unsent);
    this.units = reply.hand
      .filter(({ item }) => !this.#settled.has(item))
      .map((unit) => ({ ...known.get(unit.item), ...unit, answer: undefined }));
    this.revision = Math.max(this.revision, reply.revision);
    this.why = reply.why ?? "loading";
    [this.#errors, this.trouble, this.#heardAt] = [0, null, Date.now()];
    this.onChange({ reply, entry });
  }
}
