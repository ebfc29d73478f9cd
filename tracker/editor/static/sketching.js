// Drawing and adjusting the ruler, the plane, the origin, zones and lines on the stage.

import { find } from "./dom.js";
import { store, update } from "./store.js";
import { edit } from "./sync.js";
import { insidePicture, toScreen } from "./viewport.js";

export const SKETCHED = ["ruler", "plane", "origin", "zone", "line"];
/** @type {Record<string, number>} How many clicks make each. A zone takes any number. */
const CLICKS = { origin: 1, ruler: 2, line: 2, plane: 4 };
const REACH = 8; // In pixels of the screen.

/** @param {Calibration | Record<string, unknown>} parts Null removes one. */
export function calibrate(parts) {
  return edit({ do: "calibrate", parts });
}

/**
 * A scale for each pixel is kept as a ruler that is one pixel long.
 * @type {Point[]}
 */
export const ONE_PIXEL = [
  [0, 0],
  [1, 0],
];

/**
 * The ruler, if it is one that was drawn.
 * @param {Calibration} calibration
 */
export function drawnRuler({ ruler }) {
  return String(ruler?.points) === String(ONE_PIXEL) ? undefined : ruler;
}

/**
 * @param {Point} point Of the picture.
 * @param {Point} place On the stage.
 */
function isNear(point, place) {
  const [x, y] = toScreen(point);
  return Math.hypot(x - place[0], y - place[1]) <= REACH;
}

/**
 * One click of those that make a figure, or one drag for a whole ruler, line or rectangular zone.
 * @param {Point} from
 * @returns {import("./gestures.js").Gesture}
 */
export function sketching(from) {
  const { tool } = store;
  const earlier = store.sketch?.tool === tool ? store.sketch.points : [];
  const start = insidePicture(from);
  const whole = !earlier.length && ["ruler", "line", "zone"].includes(tool);
  let points = [...earlier, start];
  return {
    move(to) {
      points = whole ? [start, insidePicture(to)] : [...earlier, insidePicture(to)];
      update({ sketch: { tool, points } });
    },
    end(moved) {
      // A polygon ends on its first corner, or by a double click on its last.
      const again =
        tool === "zone" && !moved && [earlier[0], earlier.at(-1)].some((one) => one && isNear(one, from));
      update({ sketch: { tool, points: again ? earlier : points } });
      if ((again && earlier.length > 1) || (whole && moved) || points.length === CLICKS[tool]) finishSketch();
    },
  };
}

export function finishSketch() {
  if (!store.sketch) return;
  const { tool, points } = store.sketch;
  const sized = tool === "ruler" || tool === "plane";
  update({ tool: "select", sketch: sized ? store.sketch : null });
  if (tool === "origin") calibrate({ origin: points[0] });
  if (tool === "zone" || tool === "line") addNamed(tool, points);
  if (!sized) return;
  const field = find(`#${tool}-fields input`, HTMLInputElement);
  find(`#${tool}-fields`, HTMLElement).hidden = false;
  field.value = "";
  field.focus();
}

/**
 * @param {"zone" | "line"} kind
 * @param {Point[]} points
 */
function addNamed(kind, points) {
  const others = store.project.calibration[`${kind}s`] ?? [];
  let number = others.length + 1;
  while (others.some(({ name }) => name.toLowerCase() === `${kind}${number}`)) number++;
  calibrate({ [`${kind}s`]: [...others, { name: `${kind}${number}`, points }] });
}

/**
 * A copy of the calibration, with the part and the point of it that are at a place, if any is.
 * @param {Point} place
 */
export function gripAt(place) {
  const copy = structuredClone(store.project.calibration);
  const parts = {
    ruler: drawnRuler(copy)?.points,
    plane: copy.plane?.corners,
    origin: Array.isArray(copy.origin) ? [copy.origin] : [],
    zones: copy.zones?.flatMap(({ points }) => points),
    lines: copy.lines?.flatMap(({ points }) => points),
  };
  for (const [part, points] of Object.entries(parts)) {
    const point = points?.find((one) => isNear(one, place));
    if (point) return { copy, part: /** @type {keyof Calibration} */ (part), point };
  }
}

/**
 * @param {NonNullable<ReturnType<typeof gripAt>>} grip
 * @returns {import("./gestures.js").Gesture}
 */
export function adjusting({ copy, part, point }) {
  return {
    move(to) {
      Object.assign(point, insidePicture(to));
      update({ adjusted: copy });
    },
    async end(moved) {
      if (moved) await calibrate({ [part]: copy[part] });
      if (store.adjusted === copy) update({ adjusted: null });
    },
  };
}
