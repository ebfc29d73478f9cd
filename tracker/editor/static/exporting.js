// The export dialog: choosing, waiting and downloading.

import { json, request } from "./api.js";
import { byId, find, textElement } from "./dom.js";
import { sentence } from "./notices.js";
import { clip, store } from "./store.js";

const POLL_MS = 200;
const dialog = find("#export-dialog", HTMLDialogElement);
const kind = find("#export-kind", HTMLSelectElement);
const fields = find("#export-fields", HTMLFieldSetElement);
const progress = find("#export-progress", HTMLProgressElement);
const download = find("#export-download", HTMLAnchorElement);
const start = find("#export-start", HTMLButtonElement);
/** @type {string | null} The address of the export that is under way or ready. */
let job = null;

export function openExport() {
  reset();
  dialog.showModal();
}

/** @param {string} name */
function field(name) {
  return find(`#export-${name}`, HTMLInputElement);
}

function reset() {
  if (job) request(job, "DELETE").catch(() => {}); // the server also clears up when it stops
  job = null;
  const [option] = kind.selectedOptions;
  byId("export-about").textContent = option.dataset.about ?? "";
  for (const group of fields.querySelectorAll("fieldset")) {
    group.hidden = group.disabled = group.name !== option.dataset.needs;
  }
  show("choosing");
}

/**
 * @param {"choosing" | "working" | "ready"} step
 * @param {string[]} [problems]
 */
function show(step, problems = []) {
  fields.disabled = start.disabled = step === "working";
  progress.hidden = step !== "working";
  start.hidden = step === "ready";
  download.hidden = step !== "ready";
  byId("export-close").textContent = step === "working" ? "Cancel" : "Close";
  byId("export-problems").replaceChildren(...problems.map((text) => textElement("p", sentence(text))));
}

function order() {
  const [name, effect] = kind.value.split(" ");
  const { needs } = kind.selectedOptions[0].dataset;
  if (needs === "size") {
    const target = store.selected === null ? "" : `:${store.selected}`;
    return { kind: name, effect: `${effect}:${field("width").value}x${field("height").value}${target}` };
  }
  if (needs === "frames") {
    return { kind: name, every: field("every").valueAsNumber, split: field("split").valueAsNumber / 100 };
  }
  return { kind: name, effect };
}

async function run() {
  progress.value = 0;
  show("working");
  const own = `exports/${(await json("exports", "POST", order())).number}`;
  job = own;
  if (!dialog.open) reset();
  while (job === own) {
    /** @type {ExportState} */
    const state = await json(own);
    if (job !== own) return;
    if (state.error) throw new Error(state.error);
    progress.value = state.progress;
    if (state.file) {
      download.href = `api/${own}/file`;
      download.textContent = `Download ${state.file}`;
      show("ready", state.warnings);
      download.focus();
      return;
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

field("width").value = String(Math.max(2 * Math.round(clip.width / 4), 16));
field("height").value = String(Math.max(2 * Math.round(clip.height / 4), 16));
fields.addEventListener("input", reset);
byId("export-form").addEventListener("submit", (event) => {
  event.preventDefault();
  run().catch((error) => show("choosing", [error]));
});
// A finished export stays until the next, since its download may still be going on.
dialog.addEventListener("close", () => fields.disabled && reset());
