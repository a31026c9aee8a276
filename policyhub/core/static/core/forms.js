// Small aids for plain forms.

for (const form of document.querySelectorAll("form[data-send-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
}

for (const bar of document.querySelectorAll("[data-while-sending]")) {
  bar.closest("form").addEventListener("submit", () => (bar.hidden = false));
  addEventListener("pageshow", () => (bar.hidden = true));
}

// On the document, as a list may be replaced while a job runs.
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.tickAll) return;
  for (const box of target.form.querySelectorAll(`[name="${target.dataset.tickAll}"]`)) box.checked = target.checked;
});

// An upload carries only the files' own names, so a folder's paths go beside it.
for (const form of document.querySelectorAll("form[data-max-files]")) {
  form.addEventListener("change", ({ target }) => {
    const files = [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
    form.elements.paths.value = JSON.stringify(files.map((file) => file.webkitRelativePath || file.name));
    for (const input of form.querySelectorAll("[type=file]")) input.setCustomValidity("");
    if (files.length > form.dataset.maxFiles) target.setCustomValidity(form.dataset.tooMany);
    target.reportValidity();
  });
}
