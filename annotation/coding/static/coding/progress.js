// How far this person, their round and the codebook have come. It is counted apart from saves, and seldom.

import { element, fill } from "./page.js";
import { call } from "./server.js";

const PAUSE_MS = 5000;

let counts = null;
let resting = false;
let due = false;

function show() {
  fill(element("mine"), counts);
  for (const name of ["round", "codebook"]) {
    const meter = element(`${name}-progress`);
    meter.hidden = !counts[name];
    fill(meter.querySelector("span"), counts[name]);
    if (counts[name]) meter.querySelector("progress").value = counts[name].finished / (counts[name].total || 1);
  }
}

export async function refreshProgress() {
  due = resting;
  if (resting) return;
  resting = true;
  const midnight = new Date(new Date().setHours(0, 0, 0, 0));
  counts = await call("progress", { midnight }).catch(() => counts);
  if (counts) show();
  setTimeout(() => {
    resting = false;
    if (due) refreshProgress();
  }, PAUSE_MS);
}

// For a first answer that was just confirmed.
export function countAnswer({ reason }) {
  if (!counts) return;
  counts.mine++;
  counts.today++;
  if (counts.round && ["reading", "calibrate"].includes(reason)) counts.round.finished++;
  show();
}
