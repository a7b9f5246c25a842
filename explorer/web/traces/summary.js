// What Traces says in words about the selection: its AUROC, or why it has none, and the key to the split curves.

/** @import { Child } from "../dom.js" */
/** @import { Figures } from "./filters.js" */
import { keyEntry } from "../canvas.js";
import { h } from "../dom.js";
import { formatCount } from "../text.js";
import { SPLIT_COLOURS } from "./pictures.js";

/**
 * @param {Figures} figures
 * @param {string} splitLabel
 * @returns {Child}
 */
export function headline({ selected, chosen, curve, interval, split }, splitLabel) {
  const n = formatCount(chosen.length);
  if (!selected.length) return "No trace matches these filters. Remove one to see some.";
  if (!chosen.length) return "None of these traces has both a grade and this score, so there is no curve.";
  if (Number.isNaN(curve.auroc))
    return `All ${n} of these answers are ${curve.nWrong ? "wrong" : "right"}, and a curve needs both kinds. Widen the selection.`;
  if (curve.cuts.length === 1)
    return `All ${n} of these answers have the same score, so it cannot tell them apart. Choose another score.`;
  const bounds = Number.isNaN(interval[0]) ? "no interval" : interval.map((bound) => bound.toFixed(2)).join(" to ");
  const pooled = ["AUROC ", h("span.j-strong.j-auroc", {}, curve.auroc.toFixed(2)), ` (${bounds}) on ${n} answers.`];
  const title = "You chose these rows, and no shortcut is ruled out. Audit them for a finding.";
  const mark = [" ", h("span.j-chip", { title }, "exploratory")];
  if (!split) return [pooled, mark];
  if (!split.nClasses) return [pooled, ` No wrong and right answer are alike in “${splitLabel}”.`, mark];
  return [
    pooled,
    ` Among answers alike in “${splitLabel}” it is `,
    h("span.j-strong.j-within", {}, split.within.toFixed(2)),
    ".",
    mark,
  ];
}

/** @type {(figures: Figures, ignoresFilters: boolean) => string} */
export function remarks({ selected, chosen, nUnreliable, split }, ignoresFilters) {
  const parts = ["AUROC is how often a wrong answer gets a riskier score than a right one. 0.5 is chance."];
  if (split?.nClasses)
    parts.push(
      "Within classes, every pair counts once. The audit gives large classes less weight, so its figure differs.",
    );
  if (ignoresFilters)
    parts.push("The pictures ignore filters on the outcome and the score, which would make them meaningless.");
  if (nUnreliable && nUnreliable === chosen.length) parts.push("These labels are unreliable.");
  else if (nUnreliable)
    parts.push(`${formatCount(nUnreliable)} answers with unreliable labels are left out of the pictures.`);
  const nUngraded = selected.length - (nUnreliable === chosen.length ? chosen.length : chosen.length + nUnreliable);
  if (nUngraded > 0) parts.push(`${formatCount(nUngraded)} with no grade or no score are left out of the pictures.`);
  return parts.join(" ");
}

/** @param {Figures} figures */
export function curveKey({ curve, split }) {
  if (!split?.nClasses) return null;
  const nHidden = split.nClasses - split.curves.length;
  return [
    keyEntry("ink", `all together ${curve.auroc.toFixed(2)}`),
    split.curves.map(({ label, curve }, i) =>
      keyEntry(
        SPLIT_COLOURS[i],
        `${label} ${curve.auroc.toFixed(2)} (n = ${formatCount(curve.nWrong + curve.nRight)})`,
      ),
    ),
    nHidden > 0 && h("span", {}, `and ${formatCount(nHidden)} more`),
  ];
}
