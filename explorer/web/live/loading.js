// Readouts as they arrive: in patches from a run, or whole from a saved file.

import { visible } from "../text.js";
import { signed } from "./findings.js";

// Version 3 only added given answers, so a readout of version 2 is read as it is.
export const VERSION = 3;
const MAX_READOUT_BYTES = 64 * 2 ** 20;

/**
 * @param {Record<string, any>} target
 * @param {object} addition
 */
function merge(target, addition) {
  for (const [key, value] of Object.entries(addition)) {
    if (Array.isArray(value)) (target[key] ??= []).push(...value);
    else if (value && typeof value === "object") merge((target[key] ??= {}), value);
    else target[key] = value;
  }
}

/**
 * The same rule as `assemble` in explorer/readouts/schema.py.
 * @param {Record<string, any>} readout
 * @param {Py.Patch} patch
 */
export function applyPatch(readout, patch) {
  const target = patch.into ? (readout[patch.into] ??= {}) : readout;
  merge(target, patch.add ?? {});
  Object.assign(target, patch.set);
}

/**
 * Version 1 had no earlier turns or token limit, and steering was its one intervention.
 * @param {any} old
 * @returns {Py.Readout}
 */
function fromVersion1({ steered, steering, notes, ...run }) {
  const nAnswered = run.tokens.length - run.n_prompt + 1;
  const limit = run.stop === "none asked" ? 0 : run.stop === "limit" ? nAnswered : Math.max(32, nAnswered);
  const readout = { ...run, version: VERSION, prompt: { ...run.prompt, history: [] } };
  readout.max_new_tokens = run.protocol === "campaign" ? 96 : limit;
  if (steered) readout.edited = fromVersion1(steered);
  if (!steering) return readout;
  const { strength, throughout, steered: edited, ...kept } = steering;
  const verdict =
    `Steering moved the log probability of “${visible(kept.word)}” as the first token by ${signed(edited.effect)}. ` +
    `Beside ${kept.controls.length} random edits of the same size, the effect ` +
    `${kept.stands_out ? "stands" : "does not stand"} out (p = ${kept.p_value.toFixed(2)}).`;
  const asked = { kind: "steer", word: kept.id, layers: kept.layers.join(), strength, throughout };
  return { ...readout, intervention: { ...kept, asked, words: [kept.word], edited, verdict } };
}

/**
 * Whether every grid of a run has a cell for each token and layer.
 * @param {Py.Run} run
 * @param {number} nLayers
 */
function hasEveryCell({ lenses, tokens }, nLayers) {
  /** @param {unknown[][]} grid */
  const fits = (grid) => grid.length === tokens.length && grid.every((column) => column.length === nLayers);
  const grids = Object.values(lenses).flatMap((l) => [l.entropy, l.top_ids, l.top_probs, l.word_ids, l.word_probs]);
  return grids.length > 0 && grids.every(fits);
}

/**
 * @param {File} file
 * @param {(readout: Py.Readout) => unknown} tryOut Throws if the readout cannot be drawn.
 * @returns {Promise<Py.Readout>}
 */
export async function readSavedReadout(file, tryOut) {
  if (file.size > MAX_READOUT_BYTES)
    throw new Error(`${file.name} is over the limit of ${MAX_READOUT_BYTES / 2 ** 20} MB.`);
  const saved = await new Response(file).json().catch(() => null);
  if (saved?.format !== "jspace-readout")
    throw new Error(
      `${file.name} is not a saved readout, or is cut short. Use a file that this page or the read command saved.`,
    );
  if (saved.version > VERSION) throw new Error(`${file.name} was saved by a newer release. Upgrade to open it.`);
  try {
    /** @type {Py.Readout} */
    const readout = saved.version === 1 ? fromVersion1(saved) : saved;
    // A second run that was stopped at once has no tokens, and is not shown.
    const others = [readout.edited, readout.compared, readout.compared?.edited].flatMap((run) =>
      run?.tokens ? run : [],
    );
    if (![readout, ...others].every((run) => hasEveryCell(run, readout.layers.length))) throw new RangeError();
    tryOut(readout);
    return readout;
  } catch (cause) {
    throw new Error(`${file.name} is damaged: part of it is missing.`, { cause });
  }
}
