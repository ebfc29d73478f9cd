// Keeping the page in step with the server, which holds the only copy of the project.

import { Disconnected, json, request } from "./api.js";
import { announce, notify } from "./notices.js";
import { store, update } from "./store.js";
import { COLUMNS } from "./tracks.js";

const TRACKING_MS = 80;
const WORKING_MS = 250;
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
 * Make an edit, and say what it did.
 * @param {object} action One of those in actions.py.
 * @returns {Promise<Change | undefined>}
 */
export async function edit(action) {
  const change = await send("edits", action);
  if (change) announce(change.said, true);
  return change;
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
    const kept = store.selection.filter((id) => paths.has(id));
    const selection = kept.length < store.selection.length ? kept : store.selection;
    update({ project, paths, selection, connected: true });
  } catch {
    update({ connected: false });
  }
  const { solved, trackingError, finding, exports } = store.project;
  const working = finding?.running || exports.some(({ file, error }) => !file && !error);
  const wait = !solved && !trackingError ? TRACKING_MS : working ? WORKING_MS : IDLE_MS;
  clearTimeout(timer);
  timer = setTimeout(poll, store.connected ? wait : IDLE_MS);
}

/** @param {Target} target */
async function pathOf({ id, version }) {
  let path = store.paths.get(id);
  if (path?.version !== version) {
    const response = await request(`paths/${id}`);
    const first = Number(response.headers.get("X-First"));
    const rows = new Float32Array(await response.arrayBuffer());
    path = { version, first, last: first + rows.length / COLUMNS - 1, rows };
  }
  return /** @type {const} */ ([id, path]);
}
