// The range of frames that the timeline and the plot show, and moving the playhead on them.

import { clamp } from "./numbers.js";
import { seek } from "./player.js";
import { changeDetector, clip, onUpdate, store, update } from "./store.js";

const FEWEST_FRAMES = 20;
const SNAP_PIXELS = 6;

/**
 * How far along the span the middle of a frame lies, from 0 to 1.
 * @param {number} frame
 */
export function shareOf(frame) {
  const { first, last } = store.span;
  return (frame - first + 0.5) / (last - first + 1);
}

/**
 * @param {number} first
 * @param {number} count
 */
function show(first, count) {
  const start = clamp(Math.round(first), clip.first, clip.last - count + 1);
  update({ span: { first: start, last: start + count - 1 } });
}

/**
 * @param {number} factor
 * @param {number} [anchor] The frame that stays where it is.
 */
export function zoomSpan(factor, anchor = store.playhead) {
  const wanted = (store.span.last - store.span.first + 1) / factor;
  const count = Math.min(Math.max(Math.round(wanted), FEWEST_FRAMES), clip.last - clip.first + 1);
  show(anchor + 0.5 - shareOf(anchor) * count, count);
}

/**
 * Let a drag on an element move the playhead, and the wheel with Ctrl zoom the span.
 * @param {HTMLElement} element
 * @param {() => number[]} [magnets] Frames that a click close by goes to.
 */
export function makeScrubber(element, magnets = () => []) {
  const frameAt = (/** @type {MouseEvent} */ event) => {
    const { left, width } = element.getBoundingClientRect();
    const { first, last } = store.span;
    return clamp(first + Math.floor(((event.clientX - left) / width) * (last - first + 1)), first, last);
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.ctrlKey || event.metaKey || event.shiftKey) return;
    element.setPointerCapture(event.pointerId);
    const away = (/** @type {number} */ frame) =>
      Math.abs(shareOf(frame) * element.clientWidth - event.offsetX);
    const [nearest] = magnets().sort((a, b) => away(a) - away(b));
    seek(away(nearest) <= SNAP_PIXELS ? nearest : frameAt(event));
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId) && event.movementX) seek(frameAt(event));
  });
  element.addEventListener(
    "wheel",
    (event) => {
      const count = store.span.last - store.span.first + 1;
      if (event.ctrlKey || event.metaKey) zoomSpan(event.deltaY < 0 ? 1.2 : 1 / 1.2, frameAt(event));
      else if (event.deltaX) show(store.span.first + (event.deltaX / element.clientWidth) * count, count);
      else return;
      event.preventDefault();
    },
    { passive: false },
  );
}

const playheadMoved = changeDetector();

onUpdate(() => {
  const { playhead, span } = store;
  const count = span.last - span.first + 1;
  if (playheadMoved(playhead) && (playhead < span.first || playhead > span.last))
    show(playhead - count / 2, count);
  const share = shareOf(playhead);
  for (const line of document.querySelectorAll(":not(.away) > .lane > .playhead")) {
    if (!(line instanceof HTMLElement)) continue;
    line.style.left = `${100 * share}%`;
    line.hidden = share < 0 || share > 1;
  }
});
