// Messages that show for a few seconds.

import { byId } from "./dom.js";

const SHOWN_MS = 6000;
const notice = byId("notice");
let timer = 0;

/**
 * The server's messages are written to follow "Error:".
 * @param {unknown} problem
 */
export function sentence(problem) {
  const text = problem instanceof Error ? problem.message : String(problem);
  return `${text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.$/, "")}.`;
}

/** @param {unknown} problem */
export function notify(problem) {
  notice.textContent = sentence(problem);
  notice.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => {
    notice.hidden = true;
  }, SHOWN_MS);
}
