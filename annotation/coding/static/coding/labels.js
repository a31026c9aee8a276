// The label trees: what is ticked, hotkeys, and finding a label by typing.

// A, B, N and S are commands, and O looks like 0.
const HOTKEYS = "1234567890qwertyuipdfghjklzxcvm";

const inputOf = (option) => option.querySelector("input");
const optionsIn = (element) => [...element.querySelectorAll(".option")];

export class Labels {
  constructor(panel, { onChange, onPoint }) {
    this.panel = panel;
    this.filter = panel.querySelector("input[type=search]");
    this.dimensions = [...panel.querySelectorAll("fieldset")];
    this.onPoint = onPoint;
    this.current = null;
    this.hotkeys = new Map();
    this.#assignHotkeys();

    this.filter.addEventListener("input", () => this.#applyFilter());
    for (const option of optionsIn(panel)) {
      option.addEventListener("mouseenter", () => onPoint(option));
      inputOf(option).addEventListener("change", () => {
        this.#enforceRules(option);
        onPoint(option);
        onChange();
      });
    }
  }

  // Keys go to whole dimensions, as far as they last. A larger dimension is typed into.
  #assignHotkeys() {
    for (const dimension of this.dimensions) {
      dimension.querySelector(".none kbd").textContent = "N";
      const options = dimension.querySelectorAll(".option:not(.none)");
      if (this.hotkeys.size + options.length > HOTKEYS.length) continue;
      for (const option of options) {
        const key = HOTKEYS[this.hotkeys.size];
        this.hotkeys.set(key, option);
        option.querySelector("kbd").textContent = key.toUpperCase();
      }
    }
  }

  #enforceRules(ticked) {
    if (!inputOf(ticked).checked) return;
    const dimension = ticked.closest("fieldset");
    const standsAlone = !("several" in dimension.dataset) || ticked.matches(".none");
    for (const option of optionsIn(dimension)) {
      if (option !== ticked && (standsAlone || option.matches(".none"))) inputOf(option).checked = false;
    }
  }

  get #asked() {
    return this.dimensions.filter((dimension) => !dimension.hidden);
  }

  get #onView() {
    return this.#asked.flatMap(optionsIn).filter((option) => !option.hidden);
  }

  // Start clean for a new unit.
  reset(dimensionKeys, suggested, choice) {
    for (const dimension of this.dimensions) {
      dimension.hidden = !dimensionKeys.includes(dimension.dataset.dimension);
    }
    const suggestions = new Set(this.optionsFor(suggested));
    for (const option of optionsIn(this.panel)) option.classList.toggle("suggested", suggestions.has(option));
    this.tick(choice);
    this.clearFilter();
    this.panel.scrollTop = 0;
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
      const values = [...dimension.querySelectorAll(":checked")].map((input) => input.value);
      if (values.length) choice[dimension.dataset.dimension] = values.filter(Boolean).map(Number);
    }
    return choice;
  }

  get isComplete() {
    return Object.keys(this.choice).length === this.#asked.length;
  }

  toggle(option) {
    if (!option || option.closest("fieldset").hidden) return;
    inputOf(option).click();
    option.scrollIntoView({ block: "nearest" });
  }

  // For the first dimension that is still unanswered; if all are answered, the last.
  toggleNone() {
    const dimension = this.#asked.find((each) => !each.querySelector(":checked")) ?? this.#asked.at(-1);
    this.toggle(dimension.querySelector(".none"));
  }

  move(step) {
    const options = this.#onView;
    const place = this.current ? options.indexOf(this.current) + step : Math.min(step, 0);
    this.#point(options.at(place % options.length));
  }

  #point(option) {
    this.current?.classList.remove("current");
    this.current = option;
    option?.classList.add("current");
    option?.scrollIntoView({ block: "nearest" });
    this.onPoint(option);
  }

  clearFilter() {
    this.filter.value = "";
    this.filter.blur();
    this.#applyFilter();
  }

  #applyFilter() {
    const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const holdsAll = (text) => words.every((word) => text.toLowerCase().includes(word));
    const ownName = (option) => option.querySelector("span").textContent;
    for (const option of optionsIn(this.panel)) {
      option.hidden = !holdsAll(`${option.dataset.path} ${ownName(option)}`);
    }
    // A parent stays above its matches: several parents may have a child named "Other".
    for (const group of this.panel.querySelectorAll(".group")) {
      const under = (option) => option.dataset.path.startsWith(`${group.dataset.path} > `);
      group.hidden = words.length > 0 && !optionsIn(group.parentElement).some((o) => !o.hidden && under(o));
    }
    const matches = words.length ? this.#onView : [];
    this.#point(matches.find((option) => holdsAll(ownName(option))) ?? matches[0]);
  }
}
