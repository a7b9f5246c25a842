// What the Live page says about a model in the browser: its cost, and why it cannot run.

import { button, h } from "../../explorer/web/dom.js";

const WASM_PAGE_BYTES = 2 ** 16;
const STILL_WORKS = "The recorded examples still work.";

/** @param {number} nBytes */
const megabytes = (nBytes) => `${Math.round(nBytes / 1e6)} MB`;

/**
 * The weights are widened to twice their size. The rest is the lenses, Python and the page, as measured.
 * @param {Py.SiteModel} model
 */
const memoryNeeded = ({ weights }) => 2 * weights.n_bytes + 6.5e8;

/** @param {Py.SiteModel} model */
const tooLittleMemory = (model) =>
  `The model needs about ${(memoryNeeded(model) / 1e9).toFixed(1)} GB of memory, and this device cannot spare that. ` +
  STILL_WORKS;

/**
 * Throw if it is plain, before any download, that the model cannot run here.
 * @param {Py.SiteModel} model
 */
export function requireAbility(model) {
  if (location.protocol === "file:")
    throw new Error(
      "This page needs to be served: opened from disk, it may not load the model. " +
        "Run python -m http.server in the site's folder, and open the address that it prints.",
    );
  if (!globalThis.WebAssembly) throw new Error(`The model needs WebAssembly, which is turned off here. ${STILL_WORKS}`);
  // Only some browsers report the device's memory. A tab can count on about half of it.
  const { deviceMemory = Infinity } = /** @type {{ deviceMemory?: number }} */ (navigator);
  if (memoryNeeded(model) > (deviceMemory * 2 ** 30) / 2) throw new Error(tooLittleMemory(model));
  try {
    new WebAssembly.Memory({ initial: Math.ceil(memoryNeeded(model) / WASM_PAGE_BYTES) });
  } catch (cause) {
    throw new Error(tooLittleMemory(model), { cause });
  }
}

/**
 * A failure of the worker as a sentence.
 * @param {Py.SiteModel} model
 * @param {string} cause
 */
export function explained(model, cause) {
  if (/memory|bad_alloc|allocation/i.test(cause)) return tooLittleMemory(model);
  return `The model could not run (${cause}). Press Run to try again.`;
}

/**
 * The request for the visitor's consent.
 * @param {Py.Runtime} runtime
 * @param {Py.SiteModel} model
 * @param {() => void} onagree
 */
export function downloadOffer(runtime, { weights, n_bytes, offer }, onagree) {
  const { host } = new URL(weights.urls[0], location.href);
  const source = host === location.host ? "this site" : host;
  const label = `Download ${megabytes(weights.n_bytes)} from ${source} and run`;
  return h(
    "div.j-panel.j-download",
    { role: "status" },
    h("p", {}, `${offer.models[0].split("/").at(-1)} runs in your browser, so nothing that you type is sent anywhere.`),
    button(label, onagree, { class: "j-button j-primary" }),
    h(
      "p.j-note",
      {},
      "The model is kept for your next visit. ",
      `Its lenses and the code that runs it are ${megabytes(runtime.n_bytes + n_bytes)} more, from this site. `,
      "Gemma and the edits need the app.",
    ),
  );
}

export const notStored = () =>
  h(
    "p.j-note",
    { role: "status" },
    "This browser's storage is full or closed to this page. The model runs, but your next visit will download it again.",
  );

/**
 * @param {Py.SiteModel} model
 * @param {() => void} ondelete
 */
export const deleteButton = ({ weights }, ondelete) =>
  button(`Delete the stored model (${megabytes(weights.n_bytes)})`, ondelete, { class: "j-quiet" });
