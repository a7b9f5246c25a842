// What the Live page may ask of a model. The app's is in explorer/ui/live.js, and the site's in static/live/model.js.

/** @typedef {Py.Offer} Offer */

/**
 * These mirror `Request`, `PinRequest` and `Call` in live/.
 * @typedef {object} RunRequest
 * @property {Py.PromptFields} prompt
 * @property {number | null} max_new_tokens
 * @property {string[]} pins
 * @property {string} protocol
 * @property {Py.InterventionFields} [intervention]
 * @property {string} [response]
 * @typedef {Pick<Py.Run, "model" | "lens_sha256" | "input_ids" | "n_prompt"> & { word: string | number, intervention?: Py.InterventionFields }} PinRequest
 * @typedef {{ request: RunRequest, model: string }} RunCall
 * @typedef {{ request: RunRequest | PinRequest, model: string, study?: string }} Call
 */

/**
 * @typedef {object} Model
 * @property {Offer} offer
 * @property {(call: Call, onpatch: (patch: Py.Patch) => void, signal?: AbortSignal, onstep?: (step: string) => void) => Promise<void>} call
 *   Settles when the call ends, fails or is aborted. Calls take turns. `onstep` is told what happens before the first
 *   patch, or an empty text while `notice` says it.
 * @property {boolean} [answersFirst] True if the whole answer comes before the first column.
 * @property {HTMLElement} [notice] Where a model in the browser asks for its download, and shows the progress.
 * @property {HTMLElement} [storage] Where it offers to delete that download.
 */

/**
 * The request that would repeat a readout. Its pins go as text, which means the same to any model.
 * @param {Py.Readout} readout
 * @param {string[]} pinIds
 * @returns {RunRequest}
 */
export function requestOf({ prompt, max_new_tokens, protocol, pins }, pinIds) {
  return { prompt, max_new_tokens, protocol, pins: pinIds.map((id) => `"${pins[id].text}"`) };
}
