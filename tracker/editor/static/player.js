// The playhead, and the pictures that belong to it.

import { Disconnected, request } from "./api.js";
import { find } from "./dom.js";
import { notify } from "./notices.js";
import { clamp } from "./numbers.js";
import { Reel } from "./reel.js";
import { clip, onUpdate, store, update } from "./store.js";
import { marksAround } from "./tracks.js";
import { showsPixels } from "./viewport.js";

const speed = find("#speed", HTMLSelectElement);
/** The picture on show, and the last that could not be had, each as its address. */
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
  const reel = new Reel(store.playhead === end ? start : store.playhead, direction, fail);
  update({ direction });
  const tick = () => {
    if (run !== holds || !store.direction) return reel.close();
    const due = reel.advance(Number(speed.value));
    if (due) {
      show(due.picture, due.frame, "");
      update({ playhead: due.frame, direction: due.frame === end ? 0 : direction });
    }
    requestAnimationFrame(tick);
  };
  tick();
}

/** @type {(picture: ImageBitmap, frame: number, address: string) => void} */
function show(picture, frame, address) {
  store.picture?.close();
  shown = address;
  update({ picture, frame });
}

/** @param {unknown} error */
function fail(error) {
  hold();
  if (error instanceof Disconnected) update({ connected: false });
  else notify(error);
}

/** The still picture, whole and at its best. A preview is fetched anew when the tracks change. */
async function fetchPicture() {
  const { playhead: frame, preview, project } = store;
  const version = preview && `${project.revision}-${project.solved}`;
  const [usual, exact] = ["jpg", "png"].map(
    (kind) => `frames/${frame}.${kind}?effect=${preview}&version=${version}`,
  );
  const address = showsPixels() ? exact : usual;
  if (fetching || store.direction || !store.connected) return;
  if ([address, exact].includes(shown) || address === failed) return;
  fetching = true;
  const asked = holds;
  try {
    const response = await request(address + likelyWork(frame));
    const picture = await createImageBitmap(await response.blob());
    if (asked === holds || frame === store.playhead) show(picture, frame, address);
  } catch (error) {
    if (!(error instanceof Disconnected)) failed = address;
    fail(error);
  }
  fetching = false;
  fetchPicture();
}

/**
 * Names the middle of the frames that a fix here would track anew, which the server then keeps at hand.
 * @param {number} frame
 */
function likelyWork(frame) {
  const { before, after } = marksAround(frame);
  return before === undefined || after === undefined ? "" : `&near=${Math.round((before + after) / 2)}`;
}

onUpdate(fetchPicture);
