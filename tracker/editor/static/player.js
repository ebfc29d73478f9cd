// The playhead, and fetching the picture that belongs to it.

import { Disconnected, request } from "./api.js";
import { find } from "./dom.js";
import { notify } from "./notices.js";
import { clamp } from "./numbers.js";
import { clip, onUpdate, store, update } from "./store.js";
import { marksAround } from "./tracks.js";
import { showsPixels } from "./viewport.js";

const speed = find("#speed", HTMLSelectElement);
/** The picture on show, and the last that could not be had, each as its file's name. */
let shown = "";
let failed = "";
let fetching = false;
/** Rises when the picture must stay as it is, so that one on its way is dropped. */
let holds = 0;

/** @param {number} frame */
export function seek(frame) {
  failed = "";
  update({ direction: 0, playhead: clamp(Math.round(frame), clip.first, clip.last) });
  fetchPicture();
}

/** Stop on the picture that is on show. */
export function hold() {
  holds += 1;
  update({ direction: 0, playhead: store.frame });
}

/** @param {number} direction 1 or -1. */
export function play(direction) {
  const [start, end] = direction > 0 ? [clip.first, clip.last] : [clip.last, clip.first];
  const run = ++holds;
  failed = "";
  update({ direction, playhead: store.playhead === end ? start : store.playhead });
  let seconds = clip.playing[store.playhead];
  let then = performance.now();
  // The clock sets the playhead, so frames that come too slowly are dropped.
  const tick = () => {
    if (run !== holds || !store.direction) return;
    const now = performance.now();
    seconds += (direction * Number(speed.value) * (now - then)) / 1000;
    then = now;
    let playhead = store.playhead;
    while (playhead !== end && direction * (seconds - clip.playing[playhead + direction]) >= 0)
      playhead += direction;
    update({ playhead, direction: playhead === end ? 0 : direction });
    fetchPicture();
    requestAnimationFrame(tick);
  };
  tick();
}

async function fetchPicture() {
  const frame = store.playhead;
  const exact = showsPixels() && !store.direction;
  const name = `${frame}.${exact ? "png" : "jpg"}`;
  if (fetching || !store.connected || [name, `${frame}.png`].includes(shown) || name === failed) return;
  fetching = true;
  const asked = holds;
  try {
    const response = await request(`frames/${name}/near/${likelyWork(frame)}`);
    const picture = await createImageBitmap(await response.blob());
    if (asked === holds || frame === store.playhead) {
      store.picture?.close();
      shown = name;
      update({ picture, frame });
    }
  } catch (error) {
    hold();
    if (error instanceof Disconnected) update({ connected: false });
    else {
      failed = name;
      notify(error);
    }
  }
  fetching = false;
  fetchPicture();
}

/**
 * The middle of the frames that a fix here would track anew, which the server then keeps at hand.
 * @param {number} frame
 */
function likelyWork(frame) {
  const { before, after } = marksAround(frame);
  return before === undefined || after === undefined || store.direction
    ? frame
    : Math.round((before + after) / 2);
}

onUpdate(fetchPicture);
