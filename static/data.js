// The site's data files. Each is a script that calls `JSpace.receive`, since a page on disk may not fetch.

import { loadScript } from "../explorer/web/dom.js";

/** @type {Map<string, Promise<any>>} */
const loading = new Map();
/** @type {Map<string, unknown>} */
const received = new Map();
Object.assign(window, { JSpace: { receive: received.set.bind(received) } });

/**
 * A large file holds its JSON deflated, as a base64 string.
 * @param {unknown} data
 */
function unpacked(data) {
  if (typeof data !== "string") return data;
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @param {string} key */
export async function load(key) {
  if (!loading.has(key))
    loading.set(
      key,
      loadScript(`data/${key}.js`).then(() => unpacked(received.get(key))),
    );
  try {
    return await loading.get(key);
  } catch (error) {
    loading.delete(key);
    throw error;
  }
}
