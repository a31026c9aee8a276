// How well typed letters fit a label. Each word of a name, or each Chinese character, may be cut short
// and run together with the next, so "yh", "yinh" and "银行" all find 银行, and "intra" Interest Rates.

// What each liberty costs. The lowest total is the best match.
const COST = { word: 0.1, leftOver: 0.02, cutShort: 0.01, parent: 1, midName: 2, midParent: 6, onlyParent: 3, gap: 5.5, midWord: 9 };
const FAR_BEHIND = 5; // the best match
const SHOWN = 30;

const fold = (text) => text.normalize("NFKC").toLowerCase();

// `lineage` has the `dataset` of each label from the top down. A path is made for either language.
export function searchable(lineage) {
  const pathIn = (language) =>
    lineage.flatMap(({ spelling }, depth) =>
      spelling
        .split("|")
        [language].split(" ")
        .filter(Boolean)
        .map((word, place) => ({ forms: word.split("/"), opens: !place, own: depth === lineage.length - 1 })),
    );
  const { code, name } = lineage.at(-1);
  return { paths: [pathIn(0), pathIn(1)], code: fold(code), name: fold(name), depth: lineage.length };
}

function costOfPath(letters, words) {
  const known = new Map();

  // The letters from `at` on, starting in the word at `place`.
  function from(at, place) {
    const state = at * words.length + place;
    if (known.has(state)) return known.get(state);
    let best = Infinity;
    for (const form of words[place].forms) {
      for (let taken = 1; taken <= form.length && form[taken - 1] === letters[at + taken - 1]; taken++) {
        best = Math.min(best, COST.word + COST.cutShort * (taken < form.length) + after(at + taken, place));
      }
    }
    known.set(state, best);
    return best;
  }

  function after(at, place) {
    if (at === letters.length) return words[place].own ? COST.leftOver * (words.length - place) : COST.onlyParent;
    const step = (word, next) => (next === place + 1 || word.opens ? 0 : COST.gap) + from(at, next);
    return Math.min(...words.map((word, next) => (next > place ? step(word, next) : Infinity)));
  }

  const start = ({ opens, own }) => (own ? (opens ? 0 : COST.midName) : opens ? COST.parent : COST.midParent);
  return Math.min(...words.map((word, place) => start(word) + from(0, place)));
}

// Infinity if it does not fit. Words that are typed apart may come in any order.
function cost(typed, label) {
  const query = fold(typed).trim();
  if (label.code === query) return -2;
  if (label.name === query) return -1;
  const parts = query.match(/[\p{L}\p{N}]+/gu) ?? [];
  const of = (letters) => Math.min(...label.paths.map((words) => costOfPath(letters, words)));
  return Math.min(
    label.code.startsWith(query) ? COST.parent + COST.word * label.code.length : Infinity,
    parts.length ? of(parts.join("")) : Infinity,
    parts.length > 1 ? parts.reduce((sum, part) => sum + of(part), 0) : Infinity,
    label.name.includes(query) ? COST.midWord : Infinity,
  );
}

// Of pairs of anything and its `searchable`, those that fit: the best first.
export function bestMatches(typed, candidates) {
  const priced = candidates
    .map(([found, label]) => ({ found, price: cost(typed, label), depth: label.depth }))
    .filter(({ price }) => price < Infinity);
  priced.sort((a, b) => a.price - b.price || a.depth - b.depth);
  const near = priced.filter(({ price }) => price < Math.max(priced[0].price, 0) + FAR_BEHIND);
  return near.slice(0, SHOWN).map(({ found }) => found);
}
