// Drawing the ruler, the plane, the origin, the zones and the lines.

import { between, corners } from "./boxes.js";
import { colour, rem } from "./dom.js";
import { knob, stroke, tag } from "./pens.js";
import { drawnRuler } from "./sketching.js";
import { store } from "./store.js";
import { toScreen } from "./viewport.js";

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box[]} taken What no tag may cover.
 */
export function drawFigures(context, taken) {
  const calibration = store.adjusted ?? store.project.calibration;
  const { plane, origin, zones = [], lines = [] } = calibration;
  const [ruler, ink, { sketch }] = [drawnRuler(calibration), colour("measure"), store];
  /** @type {(text: string, place: Point) => void} */
  const name = (text, [x, y]) => tag(context, [text], [x - 3, y - 3, 6, 6], ink, taken);
  /** @type {(tool: string, points: Point[], text?: string, closed?: boolean) => void} */
  const figure = (tool, points, text, closed = true) => {
    const ends = points.map(toScreen);
    const isRectangle = tool === "zone" && closed && ends.length === 2;
    const line = isRectangle
      ? corners(between(ends[0], ends[1]))
      : closed && ends.length > 2
        ? [...ends, ends[0]]
        : ends;
    stroke(context, line, ink, 1.5, tool === "ruler" || tool === "line" ? [] : [3, 4]);
    for (const end of ends) knob(context, end);
    if (text) name(text, [(line[0][0] + line[1][0]) / 2, (line[0][1] + line[1][1]) / 2]);
  };
  for (const zone of zones) figure("zone", zone.points, zone.name);
  for (const line of lines) figure("line", line.points, line.name);
  if (ruler && sketch?.tool !== "ruler") figure("ruler", ruler.points, `${ruler.length} ${ruler.unit}`);
  if (plane && sketch?.tool !== "plane") figure("plane", plane.corners, `${plane.width} ${plane.unit}`);
  if (sketch)
    figure(
      sketch.tool,
      sketch.points,
      "",
      sketch.points.length === 2 ? sketch.tool === "zone" : store.tool === "select",
    );
  if (!Array.isArray(origin)) return;
  const [x, y] = toScreen(origin);
  const [alongX, alongY] = /** @type {Point[]} */ ([
    [x + 3 * rem(), y],
    [x, y - 3 * rem()],
  ]);
  stroke(context, [alongX, [x, y], alongY], ink, 1.5);
  knob(context, [x, y]);
  name("x", alongX);
  name("y", alongY);
}
