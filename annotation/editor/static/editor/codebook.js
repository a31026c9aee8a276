// Finding a label in a long tree, and printing it.

const fold = (text) => text.normalize("NFKC").toLowerCase();
const finder = document.querySelector("[data-find]");
const rows = [...document.querySelectorAll("[data-lineage]")].map((row) => ({
  row,
  text: fold(row.textContent),
  lineage: row.dataset.lineage.split(" "),
}));

// A match brings its parents and its children with it.
function narrow() {
  const words = fold(finder.value).split(/\s+/).filter(Boolean);
  const matches = rows.filter(({ text }) => words.every((word) => text.includes(word)));
  const found = new Set(matches.map(({ lineage }) => lineage.at(-1)));
  const above = new Set(matches.flatMap(({ lineage }) => lineage));
  for (const { row, lineage } of rows) row.hidden = !above.has(lineage.at(-1)) && !lineage.some((id) => found.has(id));
  document.querySelector("[data-none-found]").hidden = matches.length > 0;
}

finder?.addEventListener("input", narrow);
document.querySelector("[data-print]")?.addEventListener("click", () => print());
addEventListener("beforeprint", () => {
  if (!finder) return;
  finder.value = "";
  narrow();
});

const current = document.querySelector(".branches [aria-current]");
if (current) current.parentNode.scrollTop = current.offsetTop - current.parentNode.clientHeight / 2;
