// Drawing the picture, with its boxes and measures.

import { HANDLES, pointOf } from "./boxes.js";
import { cleared, colour, rem, resizes } from "./dom.js";
import { clamp } from "./numbers.js";
import { clip, onUpdate, store } from "./store.js";
import { markAt, nameOf, sighting } from "./tracks.js";
import { scale, showsPixels, stage, toScreen } from "./viewport.js";

const TRAIL_FRAMES = 45;
const LONGEST_TAG = 28;
const SHADOW = "rgb(0 0 0 / 45%)";

/** @typedef {CanvasRenderingContext2D} Context */

function draw() {
  const { context } = cleared(stage);
  const { picture, frame, draft } = store;
  if (!picture) return;
  context.imageSmoothingEnabled = !showsPixels();
  context.drawImage(picture, ...toScreen([0, 0]), clip.width * scale(), clip.height * scale());
  drawCalibration(context);
  const isSelected = (/** @type {Target} */ target) => Number(target.id === store.selected);
  for (const target of store.project.targets.toSorted((a, b) => isSelected(a) - isSelected(b))) {
    drawTarget(context, target);
  }
  if (draft?.id === null && draft.frame === frame) stroke(context, corners(draft.box), "#fff", 1.5);
  stage.dataset.frame = String(frame);
}

/**
 * @param {Context} context
 * @param {Target} target
 */
function drawTarget(context, target) {
  const { frame, draft } = store;
  const drafted = draft?.id === target.id && draft.frame === frame;
  const seen = drafted ? { box: draft.box, lost: false, doubtful: false } : sighting(target, frame);
  if (!seen) return;
  const selected = target.id === store.selected;
  const ink = seen.lost ? colour("lost") : target.colour;
  if (selected) drawTrail(context, target);
  stroke(context, corners(seen.box), ink, selected ? 2 : 1.5, seen.lost || seen.doubtful ? [6, 4] : []);
  const name = nameOf(target);
  const note = seen.lost ? " · lost" : seen.doubtful ? " · in doubt" : "";
  const short = name.length > LONGEST_TAG ? `${name.slice(0, LONGEST_TAG - 1)}…` : name;
  const [left, top] = toScreen(seen.box);
  tag(context, `${markAt(target, frame) ? "◆ " : ""}${short}${note}`, [left - 1, top - 6], ink);
  if (!selected) return;
  const roomy = Math.min(seen.box[2], seen.box[3]) * scale() > 40;
  for (const handle of roomy ? HANDLES : HANDLES.slice(0, 4)) {
    const [x, y] = toScreen(pointOf(seen.box, handle));
    context.fillStyle = colour("ground");
    context.fillRect(x - 4, y - 4, 8, 8);
    context.fillStyle = "#fff";
    context.fillRect(x - 3, y - 3, 6, 6);
  }
}

/**
 * The target's centre on the frames before and after this one.
 * @param {Context} context
 * @param {Target} target
 */
function drawTrail(context, target) {
  context.fillStyle = target.colour;
  for (let offset = -TRAIL_FRAMES; offset <= TRAIL_FRAMES; offset++) {
    const seen = sighting(target, store.frame + offset);
    if (!seen || seen.lost) continue;
    context.globalAlpha = 0.9 - (0.7 * Math.abs(offset)) / TRAIL_FRAMES;
    context.beginPath();
    context.arc(...toScreen(pointOf(seen.box, [0.5, 0.5])), rem() * (offset ? 0.13 : 0.24), 0, 2 * Math.PI);
    context.fill();
  }
  context.globalAlpha = 1;
}

/** @param {Context} context */
function drawCalibration(context) {
  const { ruler, plane, origin } = store.project.calibration;
  const ink = colour("measure");
  const ends = (store.draftRuler ?? ruler?.points)?.map(toScreen);
  if (ends) {
    const [[x1, y1], [x2, y2]] = ends;
    const angle = Math.atan2(y2 - y1, x2 - x1);
    const [dx, dy] = [7 * Math.sin(angle), -7 * Math.cos(angle)];
    stroke(context, ends, ink, 1.5);
    for (const [x, y] of ends)
      stroke(
        context,
        [
          [x - dx, y - dy],
          [x + dx, y + dy],
        ],
        ink,
        1.5,
      );
    if (ruler && !store.draftRuler) {
      tag(context, `${ruler.length} ${ruler.unit}`, [(x1 + x2) / 2 + 8, (y1 + y2) / 2 - 8], ink);
    }
  }
  if (plane) stroke(context, [...plane.corners, plane.corners[0]].map(toScreen), ink, 1.5, [3, 4]);
  if (Array.isArray(origin)) {
    const [x, y] = toScreen(origin);
    const arm = 3 * rem();
    stroke(
      context,
      [
        [x - 8, y],
        [x + arm, y],
      ],
      ink,
      1.5,
    );
    stroke(
      context,
      [
        [x, y + 8],
        [x, y - arm],
      ],
      ink,
      1.5,
    );
    tag(context, "x", [x + arm + 4, y + 0.65 * rem()], ink);
    tag(context, "y", [x - 0.55 * rem(), y - arm - 4], ink);
  }
}

/** @param {Box} box */
function corners(box) {
  return [0, 1, 2, 3, 0].map((index) => toScreen(pointOf(box, HANDLES[index])));
}

/**
 * A line with a dark edge, which shows on any picture.
 * @param {Context} context
 * @param {Point[]} points
 * @param {string} ink
 * @param {number} width
 * @param {number[]} [dashes]
 */
function stroke(context, points, ink, width, dashes = []) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.setLineDash(dashes);
  const lineWidth = (width * rem()) / 12;
  Object.assign(context, { strokeStyle: SHADOW, lineWidth: lineWidth + 1.5 }).stroke();
  Object.assign(context, { strokeStyle: ink, lineWidth }).stroke();
}

/**
 * @param {Context} context
 * @param {string} text
 * @param {Point} corner Its bottom left, unless that would put it partly off the stage.
 * @param {string} fill
 */
function tag(context, text, [left, bottom], fill) {
  const [width, height] = [context.measureText(text).width + 0.7 * rem(), 1.3 * rem()];
  if (bottom < -height || left > stage.clientWidth || left < -width) return;
  const [x, y] = [clamp(left, 0, stage.clientWidth - width), Math.max(bottom - height, 0)];
  context.fillStyle = fill;
  context.beginPath();
  context.roundRect(x, y, width, height, 3);
  context.fill();
  context.fillStyle = colour("ground");
  context.fillText(text, x + 0.35 * rem(), y + height / 2 + 0.5);
}

resizes.observe(stage);
onUpdate(draw);
