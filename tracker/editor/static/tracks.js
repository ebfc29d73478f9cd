// Questions about targets and their paths.

import { store } from "./store.js";

const COLUMNS = 6; // x, y, w, h, found, doubt

export function selectedTarget() {
  return store.project.targets.find(({ id }) => id === store.selected);
}

/** @param {Target} target */
export function nameOf(target) {
  return target.label || `Target ${target.id}`;
}

/**
 * @param {Target | undefined} target
 * @param {number} frame
 */
export function markAt(target, frame) {
  return target?.marks.find((mark) => mark.frame === frame);
}

/**
 * A target's box on a frame, or null if it is absent or not tracked yet.
 * @param {Target} target
 * @param {number} frame
 */
export function sighting(target, frame) {
  const rows = store.paths.get(target.id)?.rows;
  const at = frame * COLUMNS;
  if (!rows || !Number.isFinite(rows[at])) return null;
  /** @type {Box} */
  const box = [rows[at], rows[at + 1], rows[at + 2], rows[at + 3]];
  return { box, lost: rows[at + 4] === 0, doubtful: rows[at + 5] > 0 };
}

/**
 * Whether a target is absent from a frame, by a mark or because its track has ended.
 * @param {Target} target
 * @param {number} frame
 */
export function hasEnded(target, frame) {
  const pending = target.pending.some(([first, last]) => first <= frame && frame <= last);
  return !pending && !markAt(target, frame)?.box && !sighting(target, frame);
}

/**
 * The frames of the selected target's marks on each side of a frame.
 * @param {number} frame
 */
export function marksAround(frame) {
  const frames = selectedTarget()?.marks.map((mark) => mark.frame) ?? [];
  return { before: frames.findLast((other) => other < frame), after: frames.find((other) => other > frame) };
}

/**
 * The selected target's doubt on a frame.
 * @param {number} frame
 */
export function doubtAt(frame) {
  return store.project.doubts.find(
    ([id, first, last]) => id === store.selected && first <= frame && frame <= last,
  );
}
