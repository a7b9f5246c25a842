// A word's ranks come from the readout if it stored them, then from the model, and last from the stored top tens.

import { messageOf } from "../dom.js";
import { source } from "../source.js";
import { panesOf } from "./panes.js";

// As many as one run can be asked for.
export const MAX_PINS = 8;

/**
 * The ids of the words that the reader pinned. A run also pins its answer's first token, unasked.
 * @param {Py.Readout} readout
 */
export function chosenPins({ pins, pinned_ids, input_ids, n_prompt, lenses }) {
  const first = input_ids[n_prompt] ?? Object.values(lenses)[0].top_ids[n_prompt - 1].at(-1)?.[0];
  return Object.keys(pins).filter((id) => Number(id) !== first || Object.values(pinned_ids ?? {}).includes(first));
}

/**
 * @param {Py.Readout} readout
 * @param {string} id
 */
export function unpin(readout, id) {
  for (const { run } of panesOf(readout)) {
    delete run.pins[id];
    for (const [word, own] of Object.entries(run.pinned_ids ?? {})) if (String(own) === id) delete run.pinned_ids[word];
  }
}

/**
 * @param {Py.Run[]} runs
 * @param {string | number} word
 * @returns {[id: string, text: string] | undefined}
 */
function stored(runs, word) {
  const known = runs.flatMap(({ vocab, pins }) => [
    ...Object.entries(vocab),
    ...Object.entries(pins).map(([id, pin]) => /** @type {[string, string]} */ ([id, pin.text])),
  ]);
  if (typeof word === "number") return known.find(([id]) => id === String(word));
  const spellings = [` ${word}`, word, word.replace(/^"(.*)"$/, "$1")];
  return spellings.map((spelling) => known.find(([, text]) => text === spelling)).find(Boolean);
}

/**
 * Pin a word in each of a readout's panes.
 * @param {Py.Readout} readout
 * @param {string | number} word As typed, or a token's id.
 * @returns {Promise<{ id: string, note: string }>}
 */
export async function pinWord(readout, word) {
  const panes = panesOf(readout);
  const runs = panes.map(({ run }) => run);
  const known = stored(runs, word);
  let id = known?.[0] ?? "";
  if (!readout.pins[id] && chosenPins(readout).length >= MAX_PINS)
    throw new Error(`At most ${MAX_PINS} words can be pinned. Remove one under Display first.`);
  try {
    for (const { run, unedited, intervention } of panes) {
      if (Object.keys(run.pins[id]?.ranks ?? {}).length) continue;
      if (!source.model) throw new Error("No model is running here.");
      // An edited run that was stopped does not say what was done to it.
      if (run !== unedited && !intervention) throw new Error("This run was stopped before it finished.");
      const { model, lens_sha256, input_ids, n_prompt } = run;
      const request = { word, model, lens_sha256, input_ids, n_prompt, intervention };
      await source.model.call({ model, request }, ({ add }) => {
        [id] = Object.keys(add?.pins ?? {});
        Object.assign(run.pins, add?.pins);
      });
    }
    return { id, note: readout.pins[id].note };
  } catch (error) {
    if (!known) throw new Error(`${messageOf(error)} “${word}” is not among this readout's stored words.`);
    const [knownId, text] = known;
    for (const run of runs) run.pins[knownId] ??= { word: text, text, note: "", ranks: {} };
    return { id: knownId, note: `${messageOf(error)} Ranks show only where “${text.trim()}” is in a stored top ten.` };
  }
}
