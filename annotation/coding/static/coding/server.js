// Calls to the server. A failed one throws `Trouble`, whose `kind` names one of the page's alerts.

import { element } from "./page.js";

const TIMEOUT_MS = 20000;
const KINDS = { 400: "refused", 403: "signed-out", 404: "no-access", 409: "other-user", 500: "failed" };

const { api, owner } = element("workbench").dataset;

export class Trouble extends Error {
  constructor(kind, reason = "") {
    super(reason);
    this.kind = kind;
  }
}

// crypto.randomUUID is missing on plain HTTP, which is how a lab's network reaches the site.
export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function call(path, body = {}, { keepalive = false } = {}) {
  const response = await fetch(new URL(`../${path}/`, new URL(api, location)), {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      "X-CSRFToken": document.cookie.match(/(?:^|; )policyhub_csrf=([^;]+)/)?.[1] ?? "",
    },
    body: JSON.stringify({ ...body, owner }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
    keepalive,
  }).catch(() => null);
  // A page that is not JSON, such as a network's own sign-in, confirms nothing.
  const reply = await response?.json().catch(() => null);
  if (reply && response.ok) return reply;
  const kind = KINDS[response?.status] ?? "offline";
  throw new Trouble(kind, (kind === "refused" && reply?.detail) || "");
}
