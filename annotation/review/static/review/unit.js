// Deciding a unit. The label panel holds the choice; the tables of answers are a short way to tick it.

import { Labels } from "../coding/labels.js";
import { isTextBox, make, onKeys } from "../coding/page.js";

const ROW_KEYS = [..."1234567890"];
const PERSON_KEYS = [..."qwertyuip"];
const SETTLING_MS = 600; // a doubled Enter must not decide the next unit

const page = document.getElementById("unit");
const form = document.getElementById("decision");
const others = document.getElementById("others");
const example = form.elements.example_for;
const labels = new Labels(page.querySelector(".labels"), { onChange: showChoice });
const tables = [...page.querySelectorAll("[data-compares]")];
const disputes = tables.filter((table) => "disputed" in table.dataset);
const shortcuts = new Map();
let isSent = false;
let isTouched = false;

const idsOf = (boxes) => [...boxes].map((box) => box.value).filter(Boolean).map(Number);
const optionOf = (table, box) => labels.optionsFor({ [table.dataset.compares]: idsOf([box]) })[0];

function showChoice() {
  isTouched = "ready" in page.dataset;
  const chosen = labels.optionsFor(labels.choice);
  for (const table of tables) {
    for (const box of table.querySelectorAll("input")) box.checked = chosen.includes(optionOf(table, box));
  }
  document.getElementById("chosen").replaceChildren(...chosen.map(({ dataset }) => make("span", dataset.path, "tag done")));
  document.getElementById("incomplete").hidden = true;
  const wanted = example.value;
  // The disputed labels first: they are what a note is about.
  const contested = disputes.flatMap((table) => idsOf(table.querySelectorAll("tr:not(.agreed) input")));
  const rank = ({ dataset }) => Number(!contested.includes(Number(dataset.id)));
  const offered = chosen.filter(({ dataset }) => dataset.id).sort((a, b) => rank(a) - rank(b)).map(({ dataset }) => {
    const words = example.dataset.words.replace("{label}", () => dataset.name);
    return new Option(words, dataset.id, false, dataset.id === wanted);
  });
  example.replaceChildren(example.options[0], ...offered);
}

function giveKey(key, control) {
  if (!key) return;
  shortcuts.set(key, () => control.click());
  control.setAttribute("aria-keyshortcuts", key);
  control.closest("th").querySelector("kbd").textContent = key.toUpperCase();
}

for (const table of tables) {
  const isDisputed = disputes.includes(table);
  for (const box of table.querySelectorAll("input")) {
    box.addEventListener("change", () => (labels.toggle(optionOf(table, box)), showChoice()));
    if (isDisputed && !box.disabled && !box.closest(".agreed")) giveKey(ROW_KEYS.shift(), box);
  }
  table.querySelectorAll("thead button").forEach((button, place) => {
    button.addEventListener("click", ({ detail }) => {
      const rows = [...table.querySelectorAll("tbody tr")].filter((row) => "chosen" in row.cells[place + 1].dataset);
      if (!rows.length) return; // its label was split, and is gone
      labels.tick({ ...labels.choice, [table.dataset.compares]: idsOf(rows.map((row) => row.querySelector("input"))) });
      showChoice();
      if (detail) button.blur(); // after a click, Enter must save
    });
    if (isDisputed) giveKey(PERSON_KEYS.shift(), button);
  });
}

function showPanel(shown) {
  labels.panel.hidden = !shown;
  others.hidden = shown;
}

others.addEventListener("click", () => (showPanel(true), labels.filter.focus()));

form.addEventListener("submit", (event) => {
  const choice = labels.choice;
  const isOpen = disputes.some((table) => !(table.dataset.compares in choice)) || !Object.keys(choice).length;
  const lacksLabels = isOpen && event.submitter?.name !== "reply";
  document.getElementById("incomplete").hidden = !lacksLabels;
  if (lacksLabels || isSent) return event.preventDefault();
  form.elements.labels.value = JSON.stringify(choice);
  isSent = true;
});

onKeys((key, target) => {
  if (target === form.elements.note) return key === "escape" && (() => target.blur());
  if (key === "escape" && disputes.length && !labels.filter.value) return () => showPanel(false);
  const ofPanel = !labels.panel.hidden && labels.actionFor(key, target);
  if (ofPanel) return ofPanel;
  if (key === "enter") return () => (isTouched || performance.now() > SETTLING_MS) && form.requestSubmit();
  if (isTextBox(target) && target !== example) return null;
  const control = page.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control) return () => (control.matches("input") ? control.focus() : control.click());
  if (key === "a") return () => (example.selectedIndex = (example.selectedIndex + 1) % example.length);
  if (!labels.panel.hidden) return null;
  return shortcuts.get(key) ?? { n: () => labels.toggleNone(), "/": () => others.click() }[key];
});

labels.tick(JSON.parse(document.getElementById("ticked").textContent));
showPanel(!disputes.length);
showChoice();
page.dataset.ready = "";
