// The labelling page: which unit is on screen, and what the keys and buttons do to it.

import { Hand } from "./hand.js";
import { Labels } from "./labels.js";
import { element, fill, isComposing, isTextBox, make, onKeys } from "./page.js";
import { countAnswer, refreshProgress } from "./progress.js";
import { readAhead, showDocument, showUnit, toggleNeighbours } from "./reading.js";
import { call } from "./server.js";

const FULL_PATHS = 2; // more would crowd the buttons out
const EARLIER_KEPT = 100;
const DOUBLED_MS = 350; // nobody has read a unit by then
const SLOW_MS = 700; // a save that is quicker is not worth a word

const page = element("workbench");
let labels = new Labels(page.querySelector(".labels"), { onChange: ticked });
const hand = new Hand(`policyhub:${page.dataset.owner}:${page.dataset.codebook}`, labels.revision, update);
const { outbox } = hand;

// A view is a unit on its way over the screen: its ticks, the time spent on it, and its `refused` entry.
let view = null;
let parked = null; // the view to return to from an earlier unit
let earlier = []; // units left behind, oldest first, each with its `answer` if it got one
let newPanel = null;
let timedFrom = null;
let steadyAt = 0;

// Of the elements that have this data attribute, show only those with this value.
function showOnly(attribute, value) {
  for (const each of page.querySelectorAll(`[data-${attribute}]`)) each.hidden = each.dataset[attribute] !== value;
}

function say(message, values = {}) {
  element("news").dataset.words = page.dataset[message] ?? "";
  fill(element("news"), values);
}

function showTags(id, choice, className) {
  const options = labels.optionsFor(choice);
  const name = ({ dataset }) => (options.length > FULL_PATHS ? dataset.name : dataset.path);
  element(id).replaceChildren(...options.map((option) => make("span", name(option), className)));
}

function showChoice() {
  showTags("chosen", labels.choice, "tag done");
  element("incomplete").hidden = true;
}

function ticked() {
  steadyAt = 0;
  showChoice();
}

// Only time in view counts.
function clock() {
  if (view && timedFrom !== null) view.spent += performance.now() - timedFrom;
  timedFrom = document.hidden ? null : performance.now();
}

function swapPanel() {
  const { isExplaining, filter, panel } = labels;
  const wasTyping = document.activeElement === filter;
  const fresh = new DOMParser().parseFromString(newPanel, "text/html").querySelector(".labels");
  panel.replaceWith(fresh);
  [labels, newPanel] = [new Labels(fresh, { onChange: ticked }), null];
  labels.explain(isExplaining);
  if (wasTyping) labels.filter.focus();
  say("sayRevised");
}

const viewOf = (unit, more) => ({ unit, ticks: null, spent: 0, ...more });

function show(next) {
  clock();
  if (view) view.ticks = labels.choice;
  view = next;
  if (newPanel) swapPanel();
  page.dataset.item = view?.unit.item ?? "";
  element("bench").hidden = !view;
  element("idle").hidden = Boolean(view);
  showStatus();
  if (!view) return;

  const { unit } = view;
  const reason = unit.reason === "ranking" ? (unit.why?.kind ?? "unsure") : (unit.reason ?? "blind");
  showOnly("reason", view.isEarlier ? "earlier" : reason);
  element("rare-label").textContent = unit.why?.label ?? "";
  element("flagged").hidden = !unit.isFlagged;
  labels.reset(unit.dimensions, unit.suggested, view.ticks);
  showTags("suggested", unit.suggested, "tag running");
  element("suggestion").hidden = !element("suggested").childElementCount;
  showChoice();
  showUnit(unit); // last, as it fits the text into the room that is left
  if (document.activeElement !== labels.filter) element("unit").focus({ preventScroll: true });
  steadyAt = performance.now() + DOUBLED_MS;
}

function showNext() {
  const [refused] = outbox.refused;
  if (refused) return show(viewOf(refused.unit, { refused, ticks: refused.body.labels }));
  const next = parked ?? (hand.units.length ? viewOf(hand.units[0]) : null);
  parked = null;
  show(next);
}

function showStatus() {
  const unsent = outbox.waiting;
  const isLate = unsent.length && (hand.trouble || Date.now() - unsent[0].order >= SLOW_MS);
  fill(element("unsaved"), isLate && { count: unsent.length });
  element("saved").hidden = Boolean(isLate || outbox.refused.length);
  page.dataset.unsent = unsent.length;
  showOnly("alert", hand.trouble);
  showOnly("kept", hand.trouble && unsent.length ? String(outbox.isStored) : null);
  element("trouble").hidden = !hand.trouble;
  showOnly("why", unsent.length || hand.trouble ? "waiting" : hand.why);

  const refusal = view?.refused?.refusal;
  const waitsItsTurn = !refusal && outbox.refused[0];
  const words = refusal && [refusal.reason || page.dataset.sayFailed, view.refused.body.comment];
  fill(element("refusal"), refusal && { reason: words.filter(Boolean).join(" — ") });
  fill(element("refusal-ahead"), waitsItsTurn && { number: waitsItsTurn.unit.number });
}

function update({ reply, entry, ofOtherTab }) {
  const elsewhere = ofOtherTab && ofOtherTab.body.item;
  if (ofOtherTab) rememberEntry(ofOtherTab);
  if (reply) {
    newPanel = reply.panel ?? newPanel;
    // A unit that is served again is answered afresh, without its earlier answer in reach.
    earlier = earlier.filter(({ item }) => !hand.units.some((unit) => unit.item === item));
    if (entry?.path === "answers" && !entry.body.is_change) countAnswer(entry.unit);
    if (reply.decided) say("sayDecided", entry.unit);
    if (entry || !view) refreshProgress();
  }
  if (elsewhere && parked?.unit.item === elsewhere) parked = null;
  const isTouched = view && (Object.keys(labels.choice).length || labels.filter.value || view.isEarlier || view.refused);
  const held = hand.units.find((unit) => unit.item === view?.unit.item);
  const isGone = view?.refused ? !outbox.has(view.refused) : !view?.isEarlier && view?.unit.item === elsewhere;
  // After a time away, the unit may have gone to someone else. One that is begun can still be saved.
  const hasLapsed = reply && !entry && !held && !isTouched && !view?.unit.isFlagged;
  if (isGone && view) say("sayElsewhere");
  if (!view || isGone || (hasLapsed && !element("flag").open)) {
    if (view) page.querySelector("dialog[open]")?.close();
    showNext();
  } else if (newPanel && !isTouched && !page.querySelector("dialog[open]")) {
    show(Object.assign(view, { unit: { ...view.unit, ...held } }));
  }
  showStatus();
  readAhead(hand.units);
}

function send(path, fields) {
  hand.send(path, view.unit, fields);
  setTimeout(showStatus, SLOW_MS + 10);
}

function remember(unit) {
  const place = earlier.findIndex(({ item }) => item === unit.item);
  if (place < 0) earlier = [...earlier, unit].slice(-EARLIER_KEPT);
  else earlier[place] = unit;
}

const rememberEntry = ({ unit, body }) => remember({ ...unit, answer: body.labels });

function leave(answer) {
  if (view.refused) outbox.remove(view.refused);
  if (parked?.unit.item === view.unit.item) parked = null;
  remember({ ...view.unit, answer });
  say();
  showNext();
}

async function fetchEarlier() {
  const from = view;
  const have = earlier.map(({ item }) => item);
  const reply = have.length < EARLIER_KEPT ? await call("earlier", { have }).catch(() => null) : {};
  if (from !== view) return null;
  if (!reply?.unit) say(reply ? "sayFirst" : "sayUnreachable");
  else earlier.unshift(reply.unit);
  return reply?.unit;
}

const onUnit = {
  save() {
    const lacking = labels.unanswered.map(({ dataset }) => dataset.name);
    fill(element("incomplete"), lacking.length && { names: lacking.join(", ") });
    if (lacking.length) return labels.unanswered[0].firstElementChild.scrollIntoView({ block: "center" });
    clock();
    const [{ choice, revision }, { answer }] = [labels, view.unit];
    const fields = { labels: choice, revision, seconds: Math.round(view.spent) / 1000, is_change: Boolean(answer) };
    if (view.refused || JSON.stringify(choice) !== JSON.stringify(answer)) send("answers", fields);
    leave(choice);
  },
  skip() {
    // An earlier unit is left as it was. A skip that was refused is not tried again.
    if (!view.isEarlier && view.refused?.path !== "skip") send("skip");
    leave(view.unit.answer);
  },
  accept() {
    if (!view.unit.suggested) return;
    labels.tick({ ...labels.choice, ...view.unit.suggested });
    ticked();
  },
  flag() {
    const box = element("comment");
    if (box.dataset.about !== page.dataset.item) box.value = view.refused?.body.comment ?? ""; // else, a draft
    box.dataset.about = page.dataset.item;
    element("flag").showModal();
  },
  neighbours() {
    toggleNeighbours();
    readAhead(hand.units);
  },
  document: () => showDocument(),
};

const commands = {
  async back() {
    const place = view?.isEarlier ? earlier.findIndex(({ item }) => item === view.unit.item) : earlier.length;
    const unit = earlier[place - 1] ?? (await fetchEarlier());
    if (!unit) return;
    if (view && !view.isEarlier && !view.refused) parked = view;
    say();
    const refused = outbox.refused.find(({ body }) => body.item === unit.item);
    show(viewOf(unit, { isEarlier: true, ticks: unit.answer, refused }));
  },
  restore: () => hand.ask("restore-skipped"),
  keys: () => element("keys").showModal(),
  close: () => page.querySelector("dialog[open]").close(),
};

const KEYS = { s: "skip", b: "back", a: "accept", f: "flag", c: "neighbours", d: "document", "?": "keys" };
const commandNamed = (name) => commands[name] ?? (view && onUnit[name]);

onKeys((key, target) => {
  const dialog = page.querySelector("dialog[open]");
  if (dialog) return !isTextBox(target) && KEYS[key] === dialog.id && commands.close;
  const ofPanel = view && labels.actionFor(key, target);
  if (ofPanel) return ofPanel;
  if (view && key === "enter") return () => performance.now() >= steadyAt && onUnit.save();
  if (isTextBox(target)) return null;
  if (key === "escape") return view?.isEarlier && showNext;
  const pages = view && { pagedown: 1, pageup: -1 }[key];
  if (pages) return () => element("unit").scrollBy(0, pages * 0.85 * element("unit").clientHeight);
  return commandNamed(KEYS[key]);
});

page.addEventListener("click", ({ target, detail }) => {
  const name = target.closest("[data-command]")?.dataset.command;
  if (target.matches("dialog:not(#flag)")) target.close(); // its backdrop
  if (!name) return;
  // After a click, Enter must save. The second half of a double click is not meant for the next unit.
  if (detail && view && !target.closest("dialog")) element("unit").focus({ preventScroll: true });
  if (detail < 2 || performance.now() >= steadyAt) commandNamed(name)?.();
});

element("comment").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  event.stopPropagation();
  event.target.form.requestSubmit();
});

element("comment").form.addEventListener("submit", (event) => {
  event.preventDefault();
  const box = element("comment");
  box.value = box.value.trim();
  if (!box.reportValidity()) return;
  view.unit.isFlagged = true;
  if (view.refused?.path === "flags") {
    outbox.remove(view.refused);
    view.refused = null;
  }
  send("flags", { comment: box.value });
  box.value = "";
  element("flag").close();
  element("flagged").hidden = false;
  steadyAt = performance.now() + DOUBLED_MS;
  say("sayFlagged");
});

addEventListener("visibilitychange", clock);

outbox.waiting.filter(({ path }) => path !== "flags").forEach(rememberEntry);
showNext();
hand.ask();
refreshProgress();
