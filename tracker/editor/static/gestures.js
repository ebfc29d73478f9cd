// What the pointer does on the stage.

import { between, contains, dragged, HANDLES, pointOf } from "./boxes.js";
import { askLength, placeOrigin } from "./measuring.js";
import { clamp } from "./numbers.js";
import { hold } from "./player.js";
import { clip, store, update } from "./store.js";
import { edit } from "./sync.js";
import { selectedTarget, sighting } from "./tracks.js";
import { pan, scale, stage, toPicture, toScreen, zoom } from "./viewport.js";

// In pixels of the screen.
const HANDLE_REACH = 7;
const SHORTEST_DRAG = 3;
const SMALLEST_BOX = 4;

/** @typedef {{move?: (to: Point) => void, end?: (moved: boolean) => void}} Gesture */

/** @type {(Gesture & {from: Point, moved: boolean}) | null} */
let gesture = null;

export function cancelGesture() {
  gesture = null;
  update({ draft: null, draftRuler: null, tool: "select" });
}

/**
 * @param {MouseEvent} event
 * @returns {Point}
 */
function placeOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * @param {Point} place
 * @returns {Point}
 */
function insidePicture(place) {
  const [x, y] = toPicture(place);
  return [clamp(x, 0, clip.width), clamp(y, 0, clip.height)];
}

/**
 * The selected target's handle at a place, or else the smallest box there.
 * @param {Point} place
 * @returns {{id: number, box: Box, handle?: Point} | undefined}
 */
function hit(place) {
  const boxes = store.project.targets.flatMap((target) => {
    const box = sighting(target, store.frame)?.box;
    return box ? [{ id: target.id, box }] : [];
  });
  const own = boxes.find(({ id }) => id === store.selected);
  if (own) {
    // The middle of a small box must still move it.
    const reach = Math.min(HANDLE_REACH, (Math.min(own.box[2], own.box[3]) * scale()) / 4);
    const near = (/** @type {number} */ value, /** @type {number} */ axis) =>
      Math.abs(value - place[axis]) <= reach;
    const handle = HANDLES.find((shares) => toScreen(pointOf(own.box, shares)).every(near));
    if (handle) return { ...own, handle };
  }
  const under = boxes.filter(({ box }) => contains(box, toPicture(place)));
  return under.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3])[0];
}

/**
 * @param {PointerEvent} event
 * @returns {Gesture}
 */
function begin(event) {
  const from = placeOf(event);
  if (event.button !== 0 || event.altKey || store.tool === "pan") return panning(from);
  hold();
  if (store.tool === "origin") return { end: () => placeOrigin(insidePicture(from)) };
  if (store.tool === "ruler") {
    return {
      move: (to) => update({ draftRuler: [insidePicture(from), insidePicture(to)] }),
      end: (moved) => moved && askLength(),
    };
  }
  const redraws = (store.tool === "redraw" || event.shiftKey) && selectedTarget();
  const grabbed = store.tool === "select" && !redraws && hit(from);
  if (!grabbed)
    return boxing(redraws ? redraws.id : null, (to) => between(insidePicture(from), insidePicture(to)));
  update({ selected: grabbed.id });
  const [x, y] = toPicture(from);
  return boxing(grabbed.id, (to) => {
    const [toX, toY] = toPicture(to);
    return dragged(grabbed.box, grabbed.handle, [toX - x, toY - y]);
  });
}

/**
 * @param {Point} from
 * @returns {Gesture}
 */
function panning(from) {
  let last = from;
  stage.style.cursor = "grabbing";
  return {
    move(to) {
      pan(to[0] - last[0], to[1] - last[1]);
      last = to;
    },
  };
}

/**
 * A drag that ends in a key frame: of a target, or with null of a new one.
 * @param {number | null} id
 * @param {(to: Point) => Box} boxFor
 * @returns {Gesture}
 */
function boxing(id, boxFor) {
  const { frame } = store;
  return {
    move: (to) => update({ draft: { id, frame, box: boxFor(to) } }),
    async end(moved) {
      const { draft } = store;
      if (moved && draft && Math.min(draft.box[2], draft.box[3]) * scale() >= SMALLEST_BOX) {
        update({ tool: "select" });
        const answer = await edit({
          do: "mark",
          id,
          frame,
          box: draft.box.map((value) => +value.toFixed(2)),
        });
        if (answer) update({ selected: answer.id });
      }
      if (store.draft === draft) update({ draft: null });
    },
  };
}

/** @param {PointerEvent} event */
function cursorFor(event) {
  if (store.tool === "pan" || event.altKey) return "grab";
  const found = store.tool === "select" && !event.shiftKey && hit(placeOf(event));
  if (!found) return "crosshair";
  if (!found.handle) return "move";
  const [across, down] = found.handle;
  return `${["n", "", "s"][2 * down]}${["w", "", "e"][2 * across]}-resize`;
}

stage.addEventListener("pointerdown", (event) => {
  if (!store.picture || gesture) return;
  stage.setPointerCapture(event.pointerId);
  gesture = { ...begin(event), from: placeOf(event), moved: false };
});

stage.addEventListener("pointermove", (event) => {
  if (!gesture) {
    stage.style.cursor = cursorFor(event);
    return;
  }
  const to = placeOf(event);
  gesture.moved ||= Math.hypot(to[0] - gesture.from[0], to[1] - gesture.from[1]) >= SHORTEST_DRAG;
  if (gesture.moved) gesture.move?.(to);
});

stage.addEventListener("pointerup", (event) => {
  gesture?.end?.(gesture.moved);
  gesture = null;
  stage.style.cursor = cursorFor(event);
});

stage.addEventListener("pointercancel", cancelGesture);
stage.addEventListener("contextmenu", (event) => event.preventDefault());

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch comes as small steps with Ctrl.
    if (!gesture)
      zoom(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -120, 120) / 400), placeOf(event));
  },
  { passive: false },
);
