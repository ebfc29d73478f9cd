// Keeping the page in step with the server, which holds the only copy of the project.

import { bytes, Disconnected, json } from "./api.js";
import { notify } from "./notices.js";
import { store, update } from "./store.js";

const BUSY_MS = 80;
const IDLE_MS = 1000;
/** @type {Promise<unknown>} One exchange at a time, so that no answer overtakes a newer one. */
let queue = Promise.resolve();
let timer = 0;

/**
 * Send a request that changes the project, and show its result. Gives the answer, or undefined if it failed.
 * @param {string} path
 * @param {object} [body]
 */
export function send(path, body) {
  update({ unanswered: store.unanswered + 1 });
  const answered = queue.then(async () => {
    const answer = await json(path, "POST", body).catch((error) =>
      notify(error instanceof Disconnected ? `that edit was not made: ${error.message}` : error),
    );
    await refresh();
    update({ unanswered: store.unanswered - 1 });
    return answer;
  });
  queue = answered;
  return answered;
}

/**
 * @param {object} action One of those in actions.py.
 * @returns {Promise<{id: number | null} | undefined>}
 */
export function edit(action) {
  return send("edits", action);
}

/** Ask for the project now, and from then on: often while it is tracked, and otherwise for other tabs' edits. */
export function poll() {
  queue = queue.then(refresh);
}

async function refresh() {
  try {
    /** @type {Project} */
    const project = await json("state");
    const paths = new Map(await Promise.all(project.targets.map(pathOf)));
    const exists = project.targets.some(({ id }) => id === store.selected);
    const selected =
      exists || store.selected === null ? store.selected : (project.targets.at(-1)?.id ?? null);
    update({ project, paths, selected, connected: true });
  } catch {
    update({ connected: false });
  }
  const busy = store.connected && !store.project.solved && !store.project.trackingError;
  clearTimeout(timer);
  timer = setTimeout(poll, busy ? BUSY_MS : IDLE_MS);
}

/** @param {Target} target */
async function pathOf({ id, version }) {
  const known = store.paths.get(id);
  const path =
    known?.version === version ? known : { version, rows: new Float32Array(await bytes(`paths/${id}`)) };
  return /** @type {const} */ ([id, path]);
}
