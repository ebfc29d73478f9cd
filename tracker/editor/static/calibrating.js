// The fields for the frame rate, the scale, the origin, the zones and the lines.

import { byId, find, fromTemplate, setOptions } from "./dom.js";
import { bindField } from "./fields.js";
import { rounded, typedLengths, typedNumber } from "./numbers.js";
import { calibrate, drawnRuler, ONE_PIXEL } from "./sketching.js";
import { changeDetector, onUpdate, store, update } from "./store.js";
import { edit } from "./sync.js";
import { nameOf } from "./tracks.js";

const [fps, pixel, length, size] = ["fps", "pixel", "ruler-length", "plane-size"].map((id) =>
  find(`#${id}`, HTMLInputElement),
);
const origin = find("#origin", HTMLSelectElement);

/**
 * The points of a ruler or a plane that has just been drawn, and needs its size.
 * @param {string} tool
 */
function unsized(tool) {
  return store.sketch?.tool === tool && store.tool === "select" ? store.sketch.points : undefined;
}

/** @param {Calibration} parts */
async function setScale(parts) {
  const { sketch } = store;
  if ((await calibrate({ ruler: null, plane: null, ...parts })) && store.sketch === sketch)
    update({ sketch: null });
}

/** @type {(text: string, points: Point[]) => void} */
function setRuler(text, points) {
  const { lengths, unit } = typedLengths(text, 1);
  setScale({ ruler: { points, length: lengths[0], unit } });
}

/** @param {Calibration["ruler"]} ruler */
function lengthOf(ruler) {
  return ruler ? `${ruler.length} ${ruler.unit}` : "";
}

bindField(
  fps,
  () => String(store.project.fps ?? ""),
  (text) => {
    if (text && !(typedNumber(text) > 0)) throw new Error("type the frame rate as a number, such as 29.97");
    edit({ do: "rate", fps: text ? typedNumber(text) : null });
  },
);

bindField(
  pixel,
  () => (drawnRuler(store.project.calibration) ? "" : lengthOf(store.project.calibration.ruler)),
  (text) => {
    if (text) setRuler(text, ONE_PIXEL);
    else if (!drawnRuler(store.project.calibration)) calibrate({ ruler: null });
  },
);

bindField(
  length,
  () => (unsized("ruler") ? "" : lengthOf(store.project.calibration.ruler)),
  (text) => setRuler(text, unsized("ruler") ?? store.project.calibration.ruler?.points ?? []),
);

bindField(
  size,
  () => {
    const { plane } = store.project.calibration;
    return plane && !unsized("plane") ? `${plane.width} x ${plane.height} ${plane.unit}` : "";
  },
  (text) => {
    const { lengths, unit } = typedLengths(text, 2);
    const corners = unsized("plane") ?? store.project.calibration.plane?.corners ?? [];
    setScale({ plane: { corners, width: lengths[0], height: lengths[1], unit } });
  },
);

origin.addEventListener("change", () => calibrate({ origin: JSON.parse(origin.value) }));

/**
 * Keep a list with a row for each zone or line. Returns what brings it up to date.
 * @param {"zone" | "line"} kind
 */
function namedList(kind) {
  const part = /** @type {const} */ (`${kind}s`);
  const figures = () => store.project.calibration[part] ?? [];
  const countChanged = changeDetector();
  /** @type {(() => void)[]} */
  let renderers = [];

  /** @param {number} place */
  function newRow(place) {
    const row = fromTemplate("figure");
    const [field, button] = [find("input", HTMLInputElement, row), find("button", HTMLElement, row)];
    field.setAttribute("aria-label", `Name of the ${kind}`);
    button.setAttribute("aria-label", `Delete the ${kind}`);
    bindField(
      field,
      () => figures()[place]?.name ?? "",
      (name) => calibrate({ [part]: figures().with(place, { ...figures()[place], name }) }),
      (render) => renderers.push(render),
    );
    button.addEventListener(
      "click",
      (event) => event.detail < 2 && calibrate({ [part]: figures().toSpliced(place, 1) }),
    );
    return row;
  }

  return () => {
    if (countChanged(figures().length)) {
      renderers = [];
      byId(part).replaceChildren(...figures().map((_, place) => newRow(place)));
    }
    for (const render of renderers) render();
  };
}

function scaleInUse() {
  const { calibration, unit } = store.project;
  const ruler = drawnRuler(calibration);
  if (!ruler)
    return calibration.plane ? "by the plane" : unit === "px" ? "such as 0.65 µm" : "as the file records";
  const [[x1, y1], [x2, y2]] = ruler.points;
  return `${rounded(ruler.length / Math.hypot(x2 - x1, y2 - y1), 4)} ${unit}`;
}

const lists = [namedList("zone"), namedList("line")];

onUpdate(() => {
  if (store.tab !== "measure") return;
  const { calibration, recordedFps, targets } = store.project;
  fps.placeholder = recordedFps ? rounded(recordedFps, 4) : "not recorded";
  pixel.placeholder = scaleInUse();
  byId("ruler-fields").hidden = !drawnRuler(calibration) && !unsized("ruler");
  byId("plane-fields").hidden = !calibration.plane && !unsized("plane");
  const present = JSON.stringify(calibration.origin ?? null);
  setOptions(origin, [
    [calibration.plane ? "The plane's corner" : "Bottom left", "null"],
    ...(Array.isArray(calibration.origin) ? [["The placed point", present]] : []),
    ...targets.map((target) => [nameOf(target), String(target.id)]),
  ]);
  if (!store.unanswered && origin.value !== present) origin.value = present;
  for (const refresh of lists) refresh();
});
