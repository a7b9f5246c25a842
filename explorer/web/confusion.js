// The four counts of a threshold, each of which leads to its traces.

/** @import { Child } from "./dom.js" */
import { h, tableOf } from "./dom.js";
import { formatCount } from "./text.js";

/**
 * @param {{ nWrong: number, nRight: number, nCaught: number, nAlarms: number }} counts
 * @param {(text: string, outcome: string, isFlagged: boolean) => Child} link
 */
export function confusionTable({ nWrong, nRight, nCaught, nAlarms }, link) {
  /** @type {(name: string, nFlagged: number, n: number) => Child[]} */
  const row = (name, nFlagged, n) => [
    name,
    ...[nFlagged, n - nFlagged].map((count, i) =>
      count ? link(formatCount(count), name.toLowerCase(), i === 0) : "0",
    ),
  ];
  const rows = [row("Wrong", nCaught, nWrong), row("Right", nAlarms, nRight)];
  return tableOf("table.j-confusion", ["Answers", "Flagged", "Kept"], rows);
}

/** @param {number} share A share that is neither none nor all is never rounded to those. */
export const percent = (share) => `${(100 * share).toFixed(Math.min(share || 1, 1 - share || 1) < 0.005 ? 1 : 0)}%`;

/**
 * What a threshold catches, and how many of the answers that it keeps are still wrong.
 * @type {(counts: Parameters<typeof confusionTable>[0]) => Child}
 */
export function outcomeSentence({ nWrong, nRight, nCaught, nAlarms }) {
  const [nFlagged, nKept] = [nCaught + nAlarms, nWrong + nRight - nCaught - nAlarms];
  const caught = `That flags ${percent(nFlagged / (nWrong + nRight))} of the answers, with ${percent(nCaught / nWrong)} of the errors. `;
  if (!nKept) return [caught, "None is kept."];
  return [
    caught,
    h("span.j-strong", {}, `${percent((nWrong - nCaught) / nKept)} of the kept answers are still wrong.`),
  ];
}
