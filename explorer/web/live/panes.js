// A readout is shown as one pane, or as two: beside its edited run, or beside another prompt's.

/**
 * @typedef {object} Pane
 * @property {Py.Run} run
 * @property {string} name Empty if it is alone.
 * @property {Py.InterventionFields} [intervention] What was done to it.
 */

/**
 * @param {Py.Readout} readout
 * @returns {Pane[]}
 */
export function panesOf(readout) {
  const { edited, compared, intervention } = readout;
  if (edited?.tokens)
    return [
      { run: readout, name: "Unedited" },
      { run: edited, name: "Edited", intervention: intervention?.asked },
    ];
  if (!compared?.tokens) return [{ run: readout, name: "" }];
  return [
    { run: readout, name: "First prompt" },
    { run: compared, name: "Second prompt" },
  ];
}

/**
 * The selected position. It is counted from the answer's onset, so that prompts of different lengths line up there.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export const positionIn = (run, view) => Math.max(0, Math.min(run.tokens.length - 1, run.n_prompt - 1 + view.offset));

/**
 * The one lens that a pane's text and charts show.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export const lensIn = (run, view) => (Object.hasOwn(run.lenses, view.lens) ? view.lens : Object.keys(run.lenses)[0]);
