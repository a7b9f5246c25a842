// A readout is shown as one pane for each run that it holds: its own, a second prompt's, and the edit of either.

/**
 * @typedef {object} Pane
 * @property {Py.Run} run
 * @property {Py.Readout} unedited The same prompt's plain run, which is `run` itself unless this pane is an edit.
 * @property {string} name Empty if the pane is alone.
 * @property {Py.InterventionFields} [intervention] The edit that was made, once its run has finished.
 */

/** @type {Record<string, string>} The page opens on the first of these that a run has. */
export const LENS_NAMES = { relevance: "Relevance lens", jacobian: "Jacobian lens", logit: "Logit lens" };

/**
 * Whether a run that is streaming in has been read to the end of its prompt, and so can be shown.
 * @template {Py.Run} Run
 * @param {Run | undefined} run
 * @returns {run is Run}
 */
export const hasPrompt = (run) => Boolean(run?.tokens && run.tokens.length >= run.n_prompt);

/**
 * The readout and the one compared with it, each with its name.
 * @param {Py.Readout} readout
 * @returns {{ unedited: Py.Readout, name: string }[]}
 */
export function promptsOf(readout) {
  if (!hasPrompt(readout.compared)) return [{ unedited: readout, name: "" }];
  return [
    { unedited: readout, name: "First prompt" },
    { unedited: readout.compared, name: "Second prompt" },
  ];
}

/**
 * @param {Py.Readout} readout
 * @returns {Pane[]}
 */
export const panesOf = (readout) =>
  promptsOf(readout).flatMap(({ unedited, name }) => {
    const { edited, intervention } = unedited;
    if (!hasPrompt(edited)) return { run: unedited, unedited, name };
    return [
      { run: unedited, unedited, name: name || "Unedited" },
      { run: edited, unedited, name: name ? `${name}, edited` : "Edited", intervention: intervention?.asked },
    ];
  });

/**
 * The selected position. It is counted from the answer's onset, so that prompts of different lengths line up there.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export const positionIn = (run, view) => Math.max(0, Math.min(run.tokens.length - 1, run.n_prompt - 1 + view.offset));

/**
 * The kinds of lens that have read every token so far. While a run streams in, they arrive one after another.
 * @param {Py.Run} run
 */
export const lensesOf = ({ lenses, tokens }) =>
  Object.keys(LENS_NAMES).filter((kind) => lenses[kind]?.entropy.length === tokens.length);

/**
 * The one lens that a pane's text and charts show.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export function lensIn(run, view) {
  const kinds = lensesOf(run);
  return kinds.find((kind) => kind === (view.lens === "both" ? view.pane_lens : view.lens)) ?? kinds[0];
}

/**
 * Whether a run has ended, and no lens is part of the way through it.
 * @param {Py.Run} run
 */
export const isWhole = (run) => Boolean(run.stop) && lensesOf(run).length === Object.keys(run.lenses).length;

/**
 * Take a pane out of its readout: an edit, or else the second prompt with any edit of it.
 * @param {Py.Readout} readout
 * @param {Pane} pane
 */
export function removePane(readout, { run, unedited }) {
  if (run === unedited) return void delete readout.compared;
  delete unedited.edited;
  delete unedited.intervention;
}

/**
 * Drop any lens that is only part of the way through a run that was stopped.
 * @param {Py.Run} run
 */
export function dropUnfinishedLenses(run) {
  const finished = lensesOf(run);
  for (const kind of Object.keys(run.lenses).filter((each) => !finished.includes(each))) {
    delete run.lenses[kind];
    for (const pin of Object.values(run.pins)) delete pin.ranks[kind];
  }
}
