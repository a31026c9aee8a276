// Small things that the labelling page's parts share.

export const element = (id) => document.getElementById(id);

export function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export const isTextBox = (target) => target.matches("textarea, select, input:not([type=checkbox], [type=radio])");

// 229 is Safari's Enter that ends an input method's composition.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// Run `actionFor(key, target)`'s function for a key. Only keys that move may be held down.
export function onKeys(actionFor) {
  addEventListener("keydown", (event) => {
    if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.normalize("NFKC").toLowerCase();
    // A focused link or button keeps its own Enter and space.
    if (["enter", " "].includes(key) && event.target.matches("a, button, summary")) {
      if (event.repeat) event.preventDefault();
      return;
    }
    const action = actionFor(key, event.target);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || /^(arrow|page)/.test(key)) action();
  });
}

// Write values into the {names} of an element's `data-words`. With no values, it is hidden.
export function fill(target, values) {
  target.hidden = !values;
  if (values) target.textContent = target.dataset.words.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString());
}
