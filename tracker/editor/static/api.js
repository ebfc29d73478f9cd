// Requests to the server. Their addresses are relative, and so carry the page's token.

/** The server cannot be reached, or is another than the one that sent this page. */
export class Disconnected extends Error {}

/**
 * @param {string} path
 * @param {string} [method]
 * @param {object} [body]
 */
export async function request(path, method = "GET", body = undefined) {
  const response = await fetch(`api/${path}`, { method, body: JSON.stringify(body) }).catch(() => null);
  if (!response || response.status === 403) throw new Disconnected("the editor's server is not answering");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {Parameters<typeof request>} parts */
export async function json(...parts) {
  return (await request(...parts)).json();
}

/** @param {string} path */
export async function bytes(path) {
  return (await request(path)).arrayBuffer();
}
