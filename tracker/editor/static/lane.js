// Drawing the timeline: its scale, and one target's lane.

import { cleared, colour, rem } from "./dom.js";
import { ticks } from "./numbers.js";
import { shareOf } from "./span.js";
import { store } from "./store.js";
import { runs } from "./tracks.js";

/** @param {HTMLCanvasElement} canvas */
export function drawScale(canvas) {
  const { context, width, height } = cleared(canvas);
  const { first, last } = store.span;
  context.fillStyle = colour("quiet");
  for (const frame of ticks(first, last, Math.max(((last - first + 1) * 5 * rem()) / width, 1))) {
    const x = Math.round(shareOf(frame) * width);
    context.fillRect(x, height - 7, 1, 7);
    if (x + 5 + context.measureText(String(frame)).width < width)
      context.fillText(String(frame), x + 5, height / 2);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Target} target
 */
export function drawLane(canvas, target) {
  const { context, width, height } = cleared(canvas);
  const middle = Math.round(height / 2);
  /** @type {(first: number, last: number, thickness: number, fill: string) => void} */
  const bar = (first, last, thickness, fill) => {
    const [left, right] = [shareOf(first - 0.5) * width, shareOf(last + 0.5) * width];
    context.fillStyle = fill;
    context.fillRect(left, middle - thickness / 2, Math.max(right - left, 2), thickness);
  };
  for (const [first, last] of target.pending) bar(first, last, 2, colour("line"));
  for (const [first, last] of runs(target, (seen) => seen.doubtful)) {
    bar(first, last, height - 8, `${colour("doubt")}30`);
    context.fillStyle = colour("doubt");
    context.fillRect(
      shareOf(first - 0.5) * width,
      height - 6,
      Math.max((shareOf(last + 1) - shareOf(first)) * width, 3),
      2,
    );
  }
  for (const [first, last] of runs(target, (seen) => !seen.lost)) bar(first, last, 6, `${target.colour}c0`);
  for (const [first, last] of runs(target, (seen) => seen.lost)) bar(first, last, 2, colour("lost"));
  const reach = 0.45 * rem();
  Object.assign(context, { fillStyle: colour("text"), strokeStyle: colour("panel"), lineWidth: 3 });
  for (const { frame, box } of target.marks) {
    const x = shareOf(frame) * width;
    context.beginPath();
    if (box) {
      for (const [dx, dy] of [
        [-1, 0],
        [0, -1],
        [1, 0],
        [0, 1],
      ])
        context.lineTo(x + dx * reach, middle + dy * reach);
      context.closePath();
    } else context.rect(x - 1.5, middle - reach, 3, 2 * reach);
    context.stroke();
    context.fill();
  }
}
