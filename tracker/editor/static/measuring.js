// Setting the ruler and the origin.

import { byId, find } from "./dom.js";
import { typedNumber } from "./numbers.js";
import { store, update } from "./store.js";
import { edit } from "./sync.js";

const dialog = find("#ruler-dialog", HTMLDialogElement);
const length = find("#ruler-length", HTMLInputElement);
const unit = find("#ruler-unit", HTMLInputElement);

/** Ask for the real length of the ruler that has just been drawn. */
export function askLength() {
  const { ruler } = store.project.calibration;
  length.value = String(ruler?.length ?? "");
  unit.value = ruler?.unit ?? "m";
  dialog.showModal();
  length.select();
}

/** @param {Point} point */
export function placeOrigin(point) {
  update({ tool: "select", plotsOpen: true });
  edit({ do: "calibrate", parts: { origin: toHundredths(point) } });
}

export function clearCalibration() {
  edit({ do: "calibrate", parts: { ruler: null, plane: null, origin: null } });
}

/** @param {Point} point */
function toHundredths(point) {
  return point.map((value) => +value.toFixed(2));
}

// As text, since a number field drops a decimal comma in some languages, and 1,5 would become 15.
length.addEventListener("input", () => {
  const problem = length.value.includes(",")
    ? "Leave out the comma, or use a point for decimals."
    : "Type a number above 0, such as 1.5.";
  length.setCustomValidity(typedNumber(length.value) > 0 ? "" : problem);
});

byId("ruler-form").addEventListener("submit", async () => {
  const ruler = {
    points: store.draftRuler?.map(toHundredths),
    length: typedNumber(length.value),
    unit: unit.value.trim(),
  };
  if (await edit({ do: "calibrate", parts: { ruler, plane: null } })) update({ plotsOpen: true });
});

dialog.addEventListener("close", () => {
  length.setCustomValidity("");
  update({ draftRuler: null, tool: "select" });
});
