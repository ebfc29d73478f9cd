// A strip of small pictures along the selected track, in which a wrong stretch shows at a glance.

import { drawCrop } from "./crops.js";
import { byId, cleared, colour, find, resizes, setText } from "./dom.js";
import { seek } from "./player.js";
import { changeDetector, clip, onUpdate, store, update } from "./store.js";
import { nameOf, runs, selectedTarget, sighting } from "./tracks.js";

const GAP = 3;
const REST_MS = 700; // For which the playhead must be still, so that no step waits behind these pictures.
const canvas = find("#strip", HTMLCanvasElement);
const [trackChanged, playheadMoved] = [changeDetector(), changeDetector()];
/** @type {number[]} */
let frames = [];
let [whole, resting, timer] = [false, true, 0];

/**
 * Evenly spread over the target's frames in the span. A video's key frames are much quicker to fetch.
 * @param {Target} target
 * @param {number} room
 */
function chooseFrames(target, room) {
  const present = [...runs(target, () => true)].flatMap(([first, last]) =>
    Array.from({ length: last + 1 - first }, (_, index) => first + index),
  );
  const [count, keys] = [Math.min(room, present.length), new Set(clip.keys)];
  return Array.from({ length: count }, (_, cell) => {
    const [from, to] = [cell, cell + 1].map((edge) => Math.floor((edge * present.length) / count));
    const own = present.slice(from, to);
    const quick = own.filter((frame) => keys.has(frame));
    return quick[quick.length >> 1] ?? own[own.length >> 1];
  });
}

/** @param {Target | undefined} target */
function draw(target) {
  const { context, height } = cleared(canvas);
  const mayFetch = resting && store.project.solved && !store.unanswered && !store.draft;
  const drawn = frames.map((frame, cell) => {
    const seen = target && sighting(target, frame);
    if (!target || !seen) return true;
    const [left, side] = [cell * height, height - GAP];
    const ink = seen.lost ? colour("lost") : seen.doubtful ? colour("doubt") : target.colour;
    context.fillStyle = colour("ground");
    context.fillRect(left, 0, side, side);
    const came = drawCrop(context, { frame, box: seen.box, ink }, [left, 0, side], mayFetch);
    context.fillStyle = ink;
    if (seen.lost || seen.doubtful) context.fillRect(left, side - 3, side, 3);
    return came;
  });
  whole = drawn.every(Boolean);
  canvas.dataset.frames = whole ? String(frames) : "";
}

/** @param {MouseEvent} event */
function frameAt(event) {
  return frames[Math.floor(event.offsetX / canvas.clientHeight)];
}

canvas.addEventListener("click", (event) => frameAt(event) !== undefined && seek(frameAt(event)));
canvas.addEventListener("pointermove", (event) => {
  canvas.title = frameAt(event) === undefined ? "" : `Frame ${frameAt(event)}`;
});
resizes.observe(canvas);

onUpdate(() => {
  byId("strip-row").hidden = store.tab === "measure";
  if (store.tab === "measure") return;
  if (playheadMoved(store.playhead)) {
    resting = false;
    clearTimeout(timer);
    timer = setTimeout(() => {
      resting = true;
      update();
    }, REST_MS);
  }
  const target = selectedTarget();
  setText(byId("strip-title"), target ? nameOf(target) : "");
  const changed = trackChanged(target && store.paths.get(target.id), store.span, canvas.clientWidth);
  if (changed)
    frames = target ? chooseFrames(target, Math.floor(canvas.clientWidth / canvas.clientHeight)) : [];
  if (changed || (!whole && resting)) draw(target);
});
