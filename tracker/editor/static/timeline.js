// The timeline's rows: one for each target, with its name and its lane.

import { byId, find, resizes } from "./dom.js";
import { drawLane, drawScale } from "./lane.js";
import { makeScrubber } from "./span.js";
import { changeDetector, onUpdate, store, update } from "./store.js";
import { edit } from "./sync.js";
import { nameOf } from "./tracks.js";
import { stage } from "./viewport.js";

const list = byId("rows");
const scale = find("#scale", HTMLCanvasElement);
const template = find("#row", HTMLTemplateElement);
/** @type {Map<number, ReturnType<typeof makeRow>>} */
const rows = new Map();

/** Let the user type the selected target's name. */
export function startRenaming() {
  const name = rows.get(store.selected ?? Number.NaN)?.name;
  if (!name) return;
  name.readOnly = false;
  name.focus();
  name.select();
}

/** @param {number} id */
function makeRow(id) {
  const element = find("li", HTMLElement, document.importNode(template.content, true));
  const name = find("input", HTMLInputElement, element);
  const lane = find("canvas", HTMLCanvasElement, element);
  const target = () => store.project.targets.find((one) => one.id === id);
  element.dataset.id = String(id);
  name.placeholder = `Target ${id}`;
  name.ariaLabel = `Name of target ${id}`;
  for (const type of ["pointerdown", "focusin"])
    element.addEventListener(type, () => update({ selected: id }));
  name.addEventListener("dblclick", startRenaming);
  name.addEventListener("keydown", (event) => {
    if (name.readOnly || event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    if (event.key === "Escape") name.value = target()?.label ?? "";
    event.stopPropagation();
    stage.focus();
  });
  name.addEventListener("blur", () => {
    if (!name.readOnly && name.value.trim() !== target()?.label)
      edit({ do: "rename", id, label: name.value.trim() });
    name.readOnly = true;
  });
  makeScrubber(lane, () => target()?.marks.map(({ frame }) => frame) ?? []);
  return { element, name, lane, changed: changeDetector() };
}

const scaleChanged = changeDetector();
const selectionChanged = changeDetector();

function render() {
  const { targets } = store.project;
  if (scaleChanged(store.span, scale.clientWidth)) drawScale(scale);
  for (const [id, row] of rows) {
    if (targets.some((target) => target.id === id)) continue;
    rows.delete(id);
    row.element.remove();
  }
  targets.forEach((target, index) => {
    const row = rows.get(target.id) ?? makeRow(target.id);
    if (!rows.has(target.id)) list.insertBefore(row.element, list.children[index] ?? null);
    rows.set(target.id, row);
    row.element.ariaCurrent = String(target.id === store.selected);
    row.element.style.setProperty("--colour", target.colour);
    row.name.title = nameOf(target);
    if (row.name.readOnly && !store.unanswered) row.name.value = target.label;
    if (row.changed(store.paths.get(target.id), store.span, scale.clientWidth)) drawLane(row.lane, target);
  });
  byId("no-rows").hidden = targets.length > 0;
  const selected = rows.get(store.selected ?? Number.NaN);
  if (selectionChanged(selected)) selected?.element.scrollIntoView({ block: "nearest" });
}

makeScrubber(scale);
resizes.observe(scale);
onUpdate(render);
