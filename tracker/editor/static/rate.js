// The rate at which the source was filmed, and the playhead's time by it.

import { json } from "./api.js";
import { byId, find, setText } from "./dom.js";
import { notify } from "./notices.js";
import { clockTime, rounded, typedNumber } from "./numbers.js";
import { changeDetector, onUpdate, store, update } from "./store.js";
import { edit } from "./sync.js";

const field = find("#fps", HTMLInputElement);
const rateChanged = changeDetector();
/** @type {number[]} When each frame was taken. */
let times = [];

export function hasClock() {
  return Boolean(store.project.fps ?? store.project.recordedFps);
}

async function showRate() {
  const { fps, recordedFps } = store.project;
  field.value = String(fps ?? "");
  field.placeholder = recordedFps ? rounded(recordedFps, 4) : "?";
  const fetched = await json("times").catch(notify);
  if (fetched && fps === store.project.fps) times = fetched;
  update();
}

field.addEventListener("change", async () => {
  const fps = field.value.trim() ? typedNumber(field.value) : null;
  if (Number.isNaN(fps)) notify("type the frame rate as a number, such as 29.97");
  if (Number.isNaN(fps) || !(await edit({ do: "rate", fps }))) showRate();
  field.blur();
});

onUpdate(() => {
  if (rateChanged(store.project.fps)) showRate();
  setText(byId("time"), hasClock() && times.length ? clockTime(times[store.playhead]) : "");
});
