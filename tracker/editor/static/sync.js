// Keeping the page in step with the server, which holds the only copy of the project.

import { Disconnected, json, request } from "./api.js";
import { announce, notify } from "./notices.js";
import { store, update } from "./store.js";
import { COLUMNS } from "./tracks.js";

const TRACKING_MS = 80;
const WORKING_MS = 250;
const IDLE_MS = 1000;
const PATHS_A_REQUEST = 200;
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
    const paths = await pathsOf(project.targets);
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

/**
 * Only the paths that have changed are fetched, many to a request, since a street has thousands.
 * @param {Target[]} targets
 */
async function pathsOf(targets) {
  const ids = new Set(targets.map(({ id }) => id));
  const paths = new Map([...store.paths].filter(([id]) => ids.has(id)));
  const changed = targets.filter(({ id, version }) => paths.get(id)?.version !== version);
  while (changed.length) {
    const some = changed.splice(0, PATHS_A_REQUEST);
    const response = await request(`paths?ids=${some.map(({ id }) => id)}`);
    const [firsts, ends] = ["X-Firsts", "X-Ends"].map((name) =>
      (response.headers.get(name) ?? "").split(",").map(Number),
    );
    const bytes = await response.arrayBuffer();
    some.forEach(({ id, version }, index) => {
      const [first, rows] = [firsts[index], new Float32Array(bytes.slice(ends[index - 1], ends[index]))];
      paths.set(id, { version, first, last: first + rows.length / COLUMNS - 1, rows });
    });
  }
  return paths;
}
