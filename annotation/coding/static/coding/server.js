// Calls to the queue. One that does not get through is sent again until it does: an answer's key
// makes a repeat harmless.

const RETRY_MS = 1500;
const TIMEOUT_MS = 20000;

export class Refused extends Error {}

function csrfToken() {
  return document.cookie.match(/(?:^|; )policyhub_csrf=([^;]+)/)?.[1] ?? "";
}

// crypto.randomUUID is missing on plain HTTP, which is how a lab's network reaches the site.
export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// `onTrouble` gets the name of what is in the way.
export async function call(url, body, onTrouble) {
  for (;;) {
    let status = 0;
    let reply;
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      reply = await response.json();
      status = response.status;
    } catch {
      // No reply, or not ours: the status stays 0.
    }
    if (status === 200) return reply;
    if (status === 400) throw new Refused(reply.detail ?? JSON.stringify(reply));
    onTrouble({ 403: "signed-out", 404: "no-access" }[status] ?? "offline");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
