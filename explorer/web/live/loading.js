// Readouts as they arrive: in patches from a run, or whole from a saved file.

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
 * The same rule as `assemble` in explorer/traces/readouts.py.
 * @param {Record<string, any>} readout
 * @param {Py.Patch} patch
 */
export function applyPatch(readout, patch) {
  const target = patch.into ? (readout[patch.into] ??= {}) : readout;
  merge(target, patch.add ?? {});
  Object.assign(target, patch.set);
}

/**
 * @param {File} file
 * @returns {Promise<Py.Readout>}
 */
export async function readSavedReadout(file) {
  if (file.size > MAX_READOUT_BYTES)
    throw new Error(`${file.name} is over the limit of ${MAX_READOUT_BYTES / 2 ** 20} MB.`);
  const readout = await new Response(file).json().catch(() => null);
  if (readout?.format !== "jspace-readout")
    throw new Error(
      `${file.name} is not a saved readout, or is cut short. Use a file from “Save” or from read --save.`,
    );
  if (readout.version > 1) throw new Error(`${file.name} was saved by a newer release. Upgrade to open it.`);
  const lenses = Object.values(readout.lenses ?? {});
  /** @param {Record<string, unknown[]>} lens */
  const whole = (lens) =>
    ["entropy", "top_ids", "top_probs", "word_ids", "word_probs"].every(
      (key) => lens[key]?.length === readout.tokens?.length,
    );
  if (!lenses.length || !lenses.every(whole) || !readout.pins || !readout.vocab || !readout.band)
    throw new Error(`${file.name} is damaged: part of its grid is missing.`);
  return readout;
}
