// How a run stands to the trace that was brought to the Live page from its card.

import { formatNumber } from "../text.js";

/** @param {string} model The owner does not count, since a mirror has the same weights. */
export const modelName = (model) => model.replace(/\/+$/, "").replace(/.*\//, "").toLowerCase();

/** @param {Py.Card} card */
export function originOf({ id = "", answer = "", reference = "", outcome, risk, ...card }) {
  const score = card.score == null ? "" : `${formatNumber(card.score)} (${card.score_label}; ${card.scored})`;
  /** @type {Py.Origin} */
  const origin = { id, answer, reference, outcome, score };
  if (risk) origin.risk = `${risk.score.toFixed(2)} under ${risk.detector}`;
  return origin;
}

/**
 * Whether the run has the study's own model, lens and settings, or which of them differ or are not known.
 * @param {Py.Card} card
 * @param {Py.Run} run
 */
export function likeness({ made_with: made, system = "" }, run) {
  if (!made.model) return `The study does not record its model, so this shows only how ${run.model} reads it.`;
  if (modelName(made.model) !== modelName(run.model))
    return `The study's model is ${made.model}, and this is ${run.model} with another lens, so the grid and the risk are not the study's.`;
  const differences = [
    made.lens_sha256 != null && made.lens_sha256 !== run.lens_sha256 && "lens",
    system !== run.prompt.system && "system prompt",
    made.protocol && made.protocol !== run.protocol && `protocol (${made.protocol}, not ${run.protocol})`,
    made.precision && made.precision !== run.precision && `precision (${made.precision}, not ${run.precision})`,
  ].filter(Boolean);
  if (differences.length) return `The study has the same model, but another ${differences.join(" and another ")}.`;
  if (made.lens_sha256 == null) return "This is the study's own model and system prompt. It does not record its lens.";
  return "This is the study's own model, lens and system prompt.";
}
