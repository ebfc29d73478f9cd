// The selected target's position and speed, plotted over the span.

import { bytes } from "./api.js";
import { byId, cleared, colour, find, rem, resizes, setText } from "./dom.js";
import { notify } from "./notices.js";
import { rounded, ticks } from "./numbers.js";
import { hasClock } from "./rate.js";
import { makeScrubber, shareOf } from "./span.js";
import { changeDetector, onUpdate, store, update } from "./store.js";
import { nameOf, selectedTarget } from "./tracks.js";

const panel = byId("plots");
const charts = ["x", "y", "speed"].map((name) => ({
  canvas: find(`#plot-${name} canvas`, HTMLCanvasElement),
  value: find(`#plot-${name} output`, HTMLOutputElement),
  per: name === "speed" ? "/s" : "",
}));
/** @type {{id: number, unit: string, rows: Float64Array} | null} Each frame's value for each chart. */
let motion = null;
let fetching = false;
const motionChanged = changeDetector();
const chartsChanged = changeDetector();

/** @param {Target} target */
async function fetchMotion({ id }) {
  fetching = true;
  try {
    motion = {
      id,
      unit: store.project.unit,
      rows: new Float64Array(await bytes(`motion/${id}`)),
    };
  } catch (error) {
    notify(error);
  }
  fetching = false;
  update();
}

function render() {
  panel.hidden = !store.plotsOpen;
  if (panel.hidden) return;
  const target = selectedTarget();
  const { revision, solved } = store.project;
  if (target && solved && !fetching && motionChanged(target.id, revision)) fetchMotion(target);
  const shown = motion?.id === target?.id ? motion : null;
  setText(byId("plots-title"), target ? nameOf(target) : "Motion");
  setText(byId("plots-note"), note(target));
  panel.classList.toggle("stale", !solved);
  const { clientWidth, clientHeight } = charts[0].canvas;
  const redraw = chartsChanged(shown, store.span, clientWidth, clientHeight);
  charts.forEach(({ canvas, value, per }, column) => {
    const at = (/** @type {number} */ frame) => shown?.rows[frame * charts.length + column] ?? Number.NaN;
    if (redraw) drawChart(canvas, at, target?.colour ?? "");
    setText(
      value,
      Number.isNaN(at(store.frame)) ? "–" : `${rounded(at(store.frame), 4)} ${shown?.unit}${per}`,
    );
  });
}

/** @param {Target | undefined} target */
function note(target) {
  const { ruler, plane, origin } = store.project.calibration;
  if (!target) return "Draw a box, and its motion is plotted here.";
  if (!store.project.solved) return "The plots follow when tracking has finished.";
  if (!hasClock()) return "This source records no times. Type its frame rate to get speeds.";
  if (store.project.unit === "px" && !ruler && !plane) return "In pixels. Draw a ruler for real units.";
  if (typeof origin === "number") return `From target ${origin}, with y upwards.`;
  return `From the ${origin ? "origin" : plane ? "plane's corner" : "bottom left corner"}, with y upwards.`;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(frame: number) => number} at
 * @param {string} ink
 */
function drawChart(canvas, at, ink) {
  const { context, width, height } = cleared(canvas);
  const { first, last } = store.span;
  const values = Array.from({ length: last - first + 1 }, (_, index) => at(first + index));
  const known = values.filter(Number.isFinite);
  if (!known.length || !height) return;
  const [least, most] = [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
  const margin = 0.12 * Math.max(most - least, Math.abs(most) / 100) || 1;
  const [low, high] = [least - margin, most + margin];
  const yOf = (/** @type {number} */ value) => (height * (high - value)) / (high - low);
  for (const value of ticks(low, high, (high - low) * Math.min((2 * rem()) / height, 0.4))) {
    const y = Math.round(yOf(value));
    context.fillStyle = colour("line");
    context.fillRect(0, y, width, 1);
    context.fillStyle = colour("quiet");
    if (y > rem()) context.fillText(rounded(value, 6), 4, y - 0.5 * rem());
  }
  context.beginPath();
  values.forEach((value, index) => {
    const joined = Number.isFinite(values[index - 1]);
    if (Number.isFinite(value))
      context[joined ? "lineTo" : "moveTo"](shareOf(first + index) * width, yOf(value));
  });
  Object.assign(context, { strokeStyle: ink, lineWidth: 1.75, lineJoin: "round" }).stroke();
}

for (const { canvas } of charts) {
  makeScrubber(canvas);
  resizes.observe(canvas);
}
onUpdate(render);
