// All that the page shows, and the one way to change it.

import { json } from "./api.js";

/** @type {[Clip, Project]} */
const [theClip, project] = await Promise.all([json("clip"), json("state")]);
export const clip = theClip;

/** @typedef {"select" | "new" | "redraw" | "pan" | "ruler" | "origin"} Tool */

export const store = {
  project,
  /** @type {Map<number, {version: string, rows: Float32Array}>} */
  paths: new Map(),
  connected: true,
  /** Edits that the server has not answered yet. */
  unanswered: 0,
  /** Where the playhead is. The picture follows it. */
  playhead: clip.first,
  /** The frame of the picture on show. Boxes are drawn for this one, and edits apply to it. */
  frame: clip.first,
  /** @type {ImageBitmap | null} */
  picture: null,
  /** 1 or -1 while it plays, and otherwise 0. */
  direction: 0,
  /** The frames that the timeline and the plots show. */
  span: { first: clip.first, last: clip.last },
  /** @type {number | null} */
  selected: project.targets[0]?.id ?? null,
  /** @type {Tool} */
  tool: "select",
  /** @type {{id: number | null, frame: number, box: Box} | null} A box that is being dragged or sent. */
  draft: null,
  /** @type {Point[] | null} */
  draftRuler: null,
  plotsOpen: Object.keys(project.calibration).length > 0,
};

/** @type {(() => void)[]} */
const renderers = [];
let scheduled = false;

/** @param {Partial<typeof store>} [changes] */
export function update(changes) {
  Object.assign(store, changes);
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const render of renderers) render();
  });
}

/**
 * Call `render` after changes, at most once for each refresh of the screen.
 * @param {() => void} render
 */
export function onUpdate(render) {
  renderers.push(render);
  update();
}

/** A test of whether some values differ from those that it was last given. */
export function changeDetector() {
  /** @type {unknown[] | undefined} */
  let last;
  return (/** @type {unknown[]} */ ...values) => {
    const changed = values.some((value, index) => value !== last?.[index]);
    last = values;
    return changed;
  };
}
