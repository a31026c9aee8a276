// Two small aids for plain forms: sending on each change, and showing that a send is under way.

for (const form of document.querySelectorAll("form[data-send-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
}

for (const bar of document.querySelectorAll("[data-while-sending]")) {
  bar.closest("form").addEventListener("submit", () => (bar.hidden = false));
  addEventListener("pageshow", () => (bar.hidden = true));
}
