// The labelling page: shows a unit, sends its answer, and shows the next one from the same reply.

import { Labels } from "./labels.js";
import { call, newKey, Refused } from "./server.js";

const LOOK_AGAIN_MS = 3000;
const FULL_PATHS = 3; // more would crowd the text out
const LONG_TEXT = 400; // characters

const page = document.getElementById("workbench");
const element = (id) => document.getElementById(id);
const revision = Number(page.dataset.revision);
const labels = new Labels(page.querySelector(".labels"), { onChange: showChoice, onPoint: showDefinition });

const earlier = []; // units left behind on this page, each with its answer if it got one
const savedItems = new Set();
let unit = null;
let shownAt = 0;
let busy = false;
let unsaved = false;
let idleTimer;

function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Of the elements that have this data attribute, show only those with this value.
function showOnly(attribute, value) {
  for (const each of page.querySelectorAll(`[data-${attribute}]`)) each.hidden = each.dataset[attribute] !== value;
}

function showTags(id, choice, className) {
  const paths = labels.optionsFor(choice).map((option) => option.dataset.path);
  const names = paths.length > FULL_PATHS ? paths.map((path) => path.split(" > ").at(-1)) : paths;
  element(id).replaceChildren(...names.map((name) => make("span", name, className)));
}

function showChoice() {
  showTags("chosen", labels.choice, "tag done");
  element("incomplete").hidden = true;
}

function showDefinition(option) {
  const definition = option?.dataset.definition;
  element("definition").textContent = definition ? `${option.dataset.path}: ${definition}` : "";
}

function show(next, choice = null) {
  unit = next;
  clearTimeout(idleTimer);
  element("bench").hidden = !unit;
  element("idle").hidden = Boolean(unit);
  for (const button of page.querySelectorAll("[data-command=back]")) button.disabled = !earlier.length;
  page.dataset.item = unit?.item ?? "";
  if (!unit) return;

  const { title = "", ...fields } = unit.metadata;
  element("number").textContent = unit.number;
  element("document-title").textContent = title === unit.text ? "" : title;
  element("headings").replaceChildren(...unit.headings.map((heading) => make("li", heading)));
  element("text").textContent = unit.text;
  element("text").classList.toggle("long", unit.text.length > LONG_TEXT);
  scrollTo(0, 0);
  element("metadata").replaceChildren(
    ...Object.entries(fields).map(([name, value]) => {
      const pair = make("div", "");
      pair.append(make("dt", name), make("dd", value.slice(0, 200)));
      return pair;
    }),
  );
  showOnly("reason", choice ? "again" : unit.reason);
  labels.reset(unit.dimensions, unit.suggested, choice);
  showTags("suggested", unit.suggested, "tag running");
  element("suggestion").hidden = !element("suggested").childElementCount;
  showChoice();
  shownAt = performance.now();
}

async function send(path, body = {}, onDone = () => {}) {
  busy = true;
  try {
    const url = new URL(`../${path}/`, new URL(page.dataset.api, location));
    const reply = await call(url, body, (trouble) => showOnly("alert", trouble));
    unsaved = false;
    showOnly("alert", null);
    if (reply.revision !== revision) return location.reload(); // the codebook has changed
    onDone();
    show(reply.unit);
    if (!reply.unit) {
      showOnly("why", reply.why);
      idleTimer = setTimeout(() => busy || send("next"), LOOK_AGAIN_MS);
    }
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    page.querySelector("[data-alert=refused]").textContent = error.message;
    showOnly("alert", "refused");
  }
  busy = false;
}

const commands = {
  save() {
    if (!unit) return;
    element("incomplete").hidden = labels.isComplete;
    if (!labels.isComplete) return;
    const left = { unit, choice: labels.choice };
    const seconds = Math.round(performance.now() - shownAt) / 1000;
    unsaved = true;
    send("answers", { item: unit.item, labels: left.choice, revision, key: newKey(), seconds }, () => {
      earlier.push(left);
      element("saved").textContent = savedItems.add(left.unit.item).size;
    });
  },
  skip() {
    if (!unit) return;
    const left = { unit, choice: unit.answered ?? null };
    send("skip", { item: unit.item }, () => earlier.push(left));
  },
  back() {
    const left = earlier.pop();
    if (left) show({ ...left.unit, answered: left.choice }, left.choice);
  },
  accept() {
    if (!unit?.suggested) return;
    labels.tick({ ...labels.choice, ...unit.suggested });
    showChoice();
  },
  restore: () => send("restore-skipped"),
};

function actionInFilter(key) {
  const pick = () => {
    const found = labels.current;
    labels.clearFilter();
    labels.toggle(found);
  };
  return { enter: pick, escape: () => labels.clearFilter() }[key];
}

function actionOnPage(key, target) {
  if (!unit) return key === "b" && commands.back;
  // A focused link or button keeps its own Enter and space, and a focused box its space.
  if (target.matches("a, button") && ["enter", " "].includes(key)) return null;
  if (key === " ") return labels.current && !target.matches("input") && (() => labels.toggle(labels.current));
  if (labels.hotkeys.has(key)) return () => labels.toggle(labels.hotkeys.get(key));
  return {
    enter: commands.save,
    s: commands.skip,
    b: commands.back,
    a: commands.accept,
    n: () => labels.toggleNone(),
    "/": () => labels.filter.focus(),
  }[key];
}

addEventListener("keydown", (event) => {
  // 229 is Safari's Enter that ends an input method's composition.
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const step = unit && { arrowdown: 1, arrowup: -1 }[key];
  const action = step
    ? () => labels.move(step)
    : event.target === labels.filter
      ? actionInFilter(key)
      : actionOnPage(key, event.target);
  if (!action) return;
  event.preventDefault();
  if (!busy && (step || !event.repeat)) action();
});

page.addEventListener("click", (event) => {
  const button = event.target.closest("[data-command]");
  // After a mouse click, Enter must save, and space must not tick that box again.
  if (event.detail) document.activeElement.closest("button, [type=checkbox]")?.blur();
  if (button && !busy) commands[button.dataset.command]();
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

send("next");
