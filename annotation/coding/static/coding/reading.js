// The unit as it is read: its text and metadata, its neighbours, and its whole document.

import { element, fill, make } from "./page.js";
import { call } from "./server.js";

const FIRST_SCREENS = /^.{0,2000}/su;
const FIELD_LENGTH = 200;

const neighbours = new Map(); // by item: promises, asked for ahead of their unit
const toggle = element("workbench").querySelector("[data-command=neighbours]");
const reader = element("document");
let unit = null;

const showsNeighbours = () => toggle.getAttribute("aria-pressed") === "true";

// Those of a part's headings that start at it.
function opened(headings, before) {
  const first = headings.findIndex((heading, depth) => heading !== before[depth]);
  return first < 0 ? [] : headings.slice(first);
}

// Smaller type where that saves scrolling. The text starts in the upper half, however long the unit before it.
function fit() {
  const [box, text] = [element("unit"), element("text")];
  text.classList.remove("long");
  text.classList.toggle("long", box.scrollHeight > box.clientHeight);
  box.scrollTop = unit.summary ? 0 : text.offsetTop - box.clientHeight / 2;
}

// A whole document is slow to lay out, so its start is painted first.
function showText(text) {
  const start = new Text(text.match(FIRST_SCREENS)[0]);
  element("text").replaceChildren(start);
  if (start.length < text.length) requestAnimationFrame(() => setTimeout(() => start.after(text.slice(start.length)), 20));
}

export function showUnit(next) {
  unit = next;
  element("number").textContent = unit.number;
  element("document-title").textContent = unit.title === unit.text ? "" : unit.title;
  element("headings").replaceChildren(...unit.headings.map((heading) => make("li", heading)));
  element("summary").hidden = !unit.summary;
  element("summary-text").textContent = unit.summary ?? "";
  showText(unit.text);
  element("metadata").replaceChildren(
    ...unit.metadata.map(([name, value]) => {
      const pair = make("div", "");
      pair.append(make("dt", name), make("dd", value.slice(0, FIELD_LENGTH)));
      return pair;
    }),
  );
  fill(element("place"), unit.place && { at: unit.place[0], total: unit.place[1] });
  element("around").hidden = unit.is_whole;
  showNeighbours();
}

function neighboursOf({ item }) {
  const forget = () => (neighbours.delete(item), null);
  if (!neighbours.has(item)) neighbours.set(item, call("neighbours", { item }).catch(forget));
  return neighbours.get(item);
}

export function readAhead(units) {
  const wanted = [unit, ...units].filter((each) => each && !each.is_whole);
  for (const item of neighbours.keys()) if (!wanted.some((each) => each.item === item)) neighbours.delete(item);
  if (showsNeighbours()) wanted.forEach(neighboursOf);
}

async function showNeighbours() {
  const asked = unit;
  for (const side of ["before", "after"]) element(side).hidden = true;
  fit();
  if (!showsNeighbours() || unit.is_whole) return;
  const found = await neighboursOf(unit);
  if (asked !== unit || !showsNeighbours()) return;
  for (const side of ["before", "after"]) {
    const [box, part] = [element(side), found?.[side]];
    const headings = part ? opened(part.headings, unit.headings) : [];
    box.replaceChildren(make("strong", headings.join(" › ")), part?.text ?? (found ? box : reader).dataset.none);
    box.hidden = false;
  }
  fit();
}

export function toggleNeighbours() {
  toggle.setAttribute("aria-pressed", !showsNeighbours());
  showNeighbours();
}

// `first` is where a stretch of a long document starts. Without it, the stretch is around the unit.
export async function showDocument(first) {
  if (unit.is_whole) return;
  const [asked, parts] = [unit, element("parts")];
  const buttons = [...reader.querySelectorAll("[data-stretch]")];
  element("document-name").textContent = unit.title || unit.number;
  parts.replaceChildren(make("p", reader.dataset.loading, "muted"));
  for (const button of buttons) button.hidden = true;
  if (!reader.open) reader.showModal();
  element("document-text").focus();

  const reply = await call("document", { item: unit.item, first }).catch(() => null);
  if (asked !== unit) return;
  if (!reply) return parts.replaceChildren(make("p", reader.dataset.none, "problem"));
  let section = [];
  parts.replaceChildren(
    ...reply.parts.flatMap((part) => {
      const headings = opened(part.headings, section).map((heading) => make("h3", heading));
      if (part.headings.length || !part.is_aside) section = part.headings;
      const text = make("p", part.text, part.is_aside ? "words muted" : "words");
      if (part.is_here) text.setAttribute("aria-current", "true");
      return [...headings, text];
    }),
  );
  for (const button of buttons) {
    button.hidden = reply[button.dataset.stretch] === null;
    button.onclick = () => showDocument(reply[button.dataset.stretch]);
  }
  const here = parts.querySelector("[aria-current]");
  if (first !== undefined || !here) return;
  here.tabIndex = -1;
  here.focus({ preventScroll: true });
  here.scrollIntoView({ block: here.offsetHeight > innerHeight / 2 ? "start" : "center" });
}
