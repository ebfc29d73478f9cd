// Choosing a file from the folder that the editor was started in.

import { json } from "./api.js";
import { byId, find, setText, textElement } from "./dom.js";
import { sentence } from "./notices.js";

const dialog = find("#files-dialog", HTMLDialogElement);

/**
 * @param {string} title
 * @param {"videos" | "tables"} kind
 * @param {(path: string) => Promise<unknown>} take Its error is shown, and the dialog then stays.
 */
export function chooseFile(title, kind, take) {
  const say = (/** @type {unknown} */ text) => setText(byId("files-note"), sentence(text));
  /** @param {string} folder */
  const list = async (folder) => {
    /** @type {Listing} */
    const { entries } = await json(`folder?${new URLSearchParams({ path: folder, kind })}`);
    const where = folder === "." ? "the folder that the editor was started in" : folder;
    say(entries.length ? `In ${where}` : `There are no ${kind} in ${where}`);
    const buttons = entries.map(({ name, path, folder: isFolder }) => {
      const button = textElement("button", isFolder ? `${name}/` : name);
      button.addEventListener("click", (event) => {
        if (event.detail > 1) return;
        if (!isFolder) say(`Opening ${name}`);
        (isFolder ? list(path) : take(path).then(() => dialog.close())).catch(say);
      });
      return button;
    });
    byId("files").replaceChildren(...buttons);
  };
  setText(byId("files-title"), title);
  byId("files").replaceChildren();
  dialog.showModal();
  list(".").catch(say);
}
