// The running text's shades. A token is shaded by the read that produced it, which is at the position before it.

import { lensIn } from "./panes.js";

/** @type {Record<string, { name: string, measure: string, legend: string }>} */
export const SHADINGS = {
  entropy: {
    name: "Text: band's entropy",
    measure: "The band's entropy",
    legend: "A token of the text is bluer where the band was surer at the position that produced it.",
  },
  surprise: {
    name: "Text: token's surprise",
    measure: "Surprise",
    legend: "A token of the answer is bluer where the model found it likelier. Surprise is minus its log probability.",
  },
};
export const NOT_A_DETECTOR = "The shading does not find errors, or show whether the answer is right.";

/** @param {Py.ViewSettings} view */
export const shadingIn = (view) => (view.shading === "surprise" ? "surprise" : "entropy");

/**
 * For each position, in nats, what the token that follows it is shaded by. It is undefined where there is no shade.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 * @returns {(number | undefined)[]}
 */
function byPosition(run, view) {
  const { entropy, top_probs } = run.lenses[lensIn(run, view)];
  if (shadingIn(view) === "entropy") {
    const rows = run.layers.flatMap((layer, row) => (layer >= run.band[0] && layer <= run.band[1] ? row : []));
    return rows.length ? entropy.map((column) => rows.reduce((sum, row) => sum + column[row], 0) / rows.length) : [];
  }
  return top_probs.map((column, position) => {
    const index = position - (run.n_prompt - 1);
    if (index < 0) return undefined;
    // A generated token is the likeliest of the top row, which is the model's own output.
    const logprob = run.given ? run.given.logprobs[index] : Math.log(column[column.length - 1][0]);
    return Number.isFinite(logprob) ? Math.abs(logprob) : undefined;
  });
}

/**
 * Each token's value. If the answer was cut off, its last token has no column, and its value comes last.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export const tokenValues = (run, view) =>
  [undefined, ...byPosition(run, view)].slice(0, run.tokens.length + (run.stop === "limit" ? 1 : 0));
