// Text fields that show a value of the project, and change it.

import { notify } from "./notices.js";
import { onUpdate, store, update } from "./store.js";
import { stage } from "./viewport.js";

const COMPOSING = 229; // Safari ends a composition before it sends the Enter that confirmed it.

/**
 * Enter and Escape leave a field.
 * @param {HTMLInputElement} field
 * @param {(kept: boolean) => void} leaving
 */
export function leaveByKeys(field, leaving) {
  field.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === COMPOSING || !["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    leaving(event.key === "Enter");
    if (document.activeElement === field) stage.focus();
  });
}

/**
 * What is typed is taken when the field is left. Text that is refused stays, to be put right.
 * @param {HTMLInputElement} field
 * @param {() => string} read
 * @param {(text: string) => unknown} write May throw.
 * @param {(render: () => void) => void} [watch] Has the field kept up to date.
 */
export function bindField(field, read, write, watch = onUpdate) {
  /** @param {boolean} typed */
  const note = (typed) => {
    field.toggleAttribute("data-typed", typed);
    field.ariaInvalid = "false";
    update({ typing: Boolean(document.querySelector("[data-typed]")) });
  };
  const take = () => {
    if (!field.hasAttribute("data-typed")) return;
    note(false);
    try {
      write(field.value.trim());
    } catch (error) {
      notify(error);
      field.ariaInvalid = "true";
      field.focus();
    }
  };
  field.addEventListener("input", () => note(true));
  field.addEventListener("blur", take);
  field.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === COMPOSING || event.key !== "Enter") return;
    take();
    if (field.ariaInvalid === "true") event.stopImmediatePropagation();
  });
  leaveByKeys(field, () => note(false));
  watch(() => {
    if (document.activeElement === field || store.unanswered) return;
    field.ariaInvalid = "false";
    if (field.value !== read()) field.value = read();
  });
}
