// The label panel of coding/labels.html: what is ticked, the codebook's rules, hotkeys, and finding by typing.

import { bestMatches, searchable } from "./matching.js";
import { isTextBox, make } from "./page.js";

const inputOf = (option) => option.querySelector("input");
const optionsIn = (element) => [...element.querySelectorAll(".option")];
const tickedIn = (element) => optionsIn(element).filter((option) => inputOf(option).checked);
const dimensionOf = (option) => option.closest("fieldset");
const isAsked = (option) => !dimensionOf(option).hidden;

export class Labels {
  #hotkeys = new Map();
  #searchable = new Map();
  #parents = new Map();
  #matches = [];
  #active = 0;

  constructor(panel, { onChange = () => {} } = {}) {
    this.panel = panel;
    this.revision = Number(panel.dataset.revision);
    this.filter = this.#part("[type=search]");
    this.dimensions = [...panel.querySelectorAll("fieldset")];

    const lineages = new Map();
    for (const node of panel.querySelectorAll("[data-id]")) {
      const above = lineages.get(node.dataset.parent) ?? [];
      lineages.set(node.dataset.id, [...above, node.dataset]);
      if (!node.matches(".option")) continue;
      this.#searchable.set(node, searchable([...above, node.dataset]));
      this.#parents.set(node, above.map(({ name }) => name));
      const key = inputOf(node).getAttribute("aria-keyshortcuts");
      if (key) this.#hotkeys.set(key, node);
    }

    this.filter.addEventListener("input", () => this.#find());
    panel.addEventListener("click", (event) => this.#clicked(event));
    for (const type of ["mousemove", "focusin"]) {
      this.#part(".trees").addEventListener(type, ({ target }) => this.#define(target.closest(".node")));
    }
    this.#part(".trees").addEventListener("change", ({ target }) => {
      this.#say();
      this.#keepRules(target.closest(".option"));
      this.#define(target.closest(".option"));
      onChange();
    });
  }

  #part(selector) {
    return this.panel.querySelector(selector);
  }

  get #asked() {
    return this.dimensions.filter((dimension) => !dimension.hidden);
  }

  // Start clean for a new unit. `suggested` and `choice` hold label ids by dimension, or are null.
  reset(dimensionKeys, suggested, choice) {
    for (const dimension of this.dimensions) dimension.hidden = !dimensionKeys.includes(dimension.dataset.dimension);
    const suggestions = new Set(this.optionsFor(suggested));
    for (const option of optionsIn(this.panel)) option.classList.toggle("suggested", suggestions.has(option));
    for (const button of this.panel.querySelectorAll(".unfold")) button.setAttribute("aria-expanded", false);
    this.tick(choice);
    this.clearFilter();
    this.#part(".trees").scrollTop = 0;
  }

  optionsFor(choice) {
    return this.#asked.flatMap((dimension) => {
      const ids = choice?.[dimension.dataset.dimension];
      if (!ids) return [];
      const values = ids.length ? ids.map(String) : [""];
      return optionsIn(dimension).filter((option) => values.includes(inputOf(option).value));
    });
  }

  tick(choice) {
    const wanted = new Set(this.optionsFor(choice));
    for (const option of optionsIn(this.panel)) inputOf(option).checked = wanted.has(option);
  }

  // Label ids by dimension. A dimension with nothing ticked is left out.
  get choice() {
    const choice = {};
    for (const dimension of this.#asked) {
      const values = tickedIn(dimension).map((option) => inputOf(option).value);
      if (values.length) choice[dimension.dataset.dimension] = values.filter(Boolean).map(Number);
    }
    return choice;
  }

  get unanswered() {
    return this.#asked.filter((dimension) => !tickedIn(dimension).length);
  }

  get isComplete() {
    return !this.unanswered.length;
  }

  toggle(option) {
    if (!option || !isAsked(option)) return;
    inputOf(option).click();
    option.scrollIntoView({ block: "nearest" });
  }

  // For the first dimension that is still unanswered; if all are answered, the last.
  toggleNone() {
    this.toggle((this.unanswered[0] ?? this.#asked.at(-1))?.querySelector(".none"));
  }

  #keepRules(option) {
    if (!inputOf(option).checked) return;
    const rules = dimensionOf(option).dataset;
    const alone = (each) => !("several" in rules) || each.matches(".none, [data-exclusive]");
    const others = tickedIn(dimensionOf(option)).filter((other) => other !== option);
    const displaced = others.filter((other) => alone(option) || alone(other));
    for (const other of displaced) inputOf(other).checked = false;
    const exclusive = [option, ...displaced].find((each) => each.matches("[data-several] [data-exclusive]"));
    if (exclusive && displaced.length) this.#say("sayExclusive", exclusive);
    if (rules.limit && others.length - displaced.length >= Number(rules.limit)) {
      inputOf(option).checked = false;
      this.#say("sayLimit");
    }
  }

  #say(message, node) {
    this.#part(".rule").textContent = this.panel.dataset[message]?.replace("{label}", () => node.dataset.name) ?? "";
  }

  #define(node) {
    if (!node) return;
    const about = node.querySelector(".about")?.cloneNode(true).childNodes ?? [];
    const { name, second = "" } = node.dataset;
    this.#part(".definition")?.replaceChildren(make("strong", `${name} ${second}`), ...about);
  }

  explain(on = !this.isExplaining) {
    this.#part(".explain")?.setAttribute("aria-pressed", on);
  }

  get isExplaining() {
    return Boolean(this.#part(".explain[aria-pressed=true]"));
  }

  #clicked({ target, detail }) {
    const heading = target.closest(".node:not(.option)");
    const unfold = target.closest(".unfold") ?? heading?.querySelector(".unfold");
    const match = target.closest(".matches li");
    if (unfold) unfold.setAttribute("aria-expanded", unfold.getAttribute("aria-expanded") === "false");
    else if (heading) this.#say("sayParent", heading);
    else if (match) this.#pick(this.#matches[match.value]);
    else if (target.closest(".explain")) this.explain();
    // After a click, Enter must save and not press that button again.
    if (detail) target.closest("button")?.blur();
  }

  // The function for a key, if it is one of the panel's. See `onKeys` in page.js.
  actionFor(key, target) {
    const step = { arrowdown: 1, arrowup: -1 }[key];
    if (target === this.filter) return this.#actionInFilter(key, step);
    if (isTextBox(target)) return null;
    if (step) return () => this.#move(step);
    if (this.#hotkeys.has(key)) return () => this.toggle(this.#hotkeys.get(key));
    if (/^\d$/.test(key) && !this.#hasHotkeys) return () => this.#startFinding(key); // a code needs no slash
    const find = () => this.#startFinding("");
    return { n: () => this.toggleNone(), "=": () => this.explain(), "/": find, "、": find }[key];
  }

  #actionInFilter(key, step) {
    if (key === "escape") return () => (this.filter.value ? this.clearFilter() : this.filter.blur());
    if (!this.filter.value.trim()) return step && (() => this.#move(step));
    if (step) return () => this.#activate(this.#active + step);
    return key === "enter" && (() => this.#pick(this.#matches[this.#active]));
  }

  get #hasHotkeys() {
    return [...this.#hotkeys.values()].some(isAsked);
  }

  // The arrows move the real focus, so that space ticks and a screen reader follows.
  #move(step) {
    const stops = [...this.panel.querySelectorAll(".trees :is(input, button)")].filter((stop) => stop.offsetParent);
    const here = stops.indexOf(document.activeElement);
    stops.at((here < 0 ? Math.min(step, 0) : here + step) % stops.length)?.focus();
  }

  #startFinding(text) {
    this.filter.focus();
    this.filter.value = text;
    this.#find();
  }

  clearFilter() {
    this.filter.value = "";
    this.#find();
  }

  // With no hotkeys to get back to, the box keeps the focus: the next label is typed at once.
  #pick(option) {
    if (!option) return;
    this.clearFilter();
    if (this.#hasHotkeys) this.filter.blur();
    this.toggle(option);
  }

  #find() {
    const typed = this.filter.value.trim();
    this.#matches = typed ? bestMatches(typed, [...this.#searchable].filter(([option]) => isAsked(option))) : [];
    this.#part(".matches").replaceChildren(...this.#matches.map((option, place) => this.#matchRow(option, place)));
    this.#part(".matches").hidden = !this.#matches.length;
    this.#part(".trees").hidden = Boolean(typed);
    this.filter.setAttribute("aria-expanded", this.#matches.length > 0);
    this.#say(typed && !this.#matches.length ? "sayUnmatched" : "");
    this.#part(".definition")?.replaceChildren();
    this.#activate(0);
  }

  #matchRow(option, place) {
    const dimension = this.#asked.length > 1 ? [dimensionOf(option).dataset.name] : [];
    const row = Object.assign(make("li", "", inputOf(option).checked ? "ticked" : ""), { id: `match-${place}`, value: place });
    row.setAttribute("role", "option");
    row.append(...[...option.querySelectorAll(".name, .second")].map((name) => name.cloneNode(true)));
    row.append(make("span", [...dimension, ...this.#parents.get(option)].join(" › "), "muted small"));
    return row;
  }

  #activate(place) {
    const rows = [...this.#part(".matches").children];
    this.#active = (place + rows.length) % rows.length;
    rows.forEach((row, each) => row.setAttribute("aria-selected", each === this.#active));
    this.filter.setAttribute("aria-activedescendant", rows[this.#active]?.id ?? "");
    rows[this.#active]?.scrollIntoView({ block: "nearest" });
    this.#define(this.#matches[this.#active]);
  }
}
