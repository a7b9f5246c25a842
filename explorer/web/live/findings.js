// What is said about a readout: its intervention's verdict, the trace that it repeats, and its risk score.

import { drivers, outcomeChip } from "../card.js";
import { h, problem } from "../dom.js";
import { draw } from "../draw.js";
import { formatCount, formatNumber, visible } from "../text.js";

const UNCHANGED = "The answer did not change. ";

/** @param {number} value */
export const signed = (value) => (value < -0.005 ? "−" : "+") + Math.abs(value).toFixed(2);

/**
 * The verdict, beside the edit's effect and its controls' on one axis.
 * @param {Py.InterventionResult} comparison
 * @param {string} name The edited prompt's, if there are two.
 */
export function verdict({ verdict, plain, edited, controls, asked }, name) {
  // An earlier release saved its verdicts without this opening and this ending.
  const isSame = plain.answer === edited.answer && plain.top === edited.top;
  const opening = isSame && !verdict.startsWith(UNCHANGED) && UNCHANGED;
  const direction = asked.kind === "steer" && (asked.strength ?? 0) >= 0 ? "rise" : "fall";
  const ending = !verdict.includes("Only a ") && ` Only a ${direction} counts towards p.`;
  const effects = [0, edited.effect, ...controls.map(({ effect }) => effect)];
  const [low, high] = [Math.min(...effects), Math.max(...effects)];
  /** @param {number} effect */
  const x = (effect) => 34 + (222 * (effect - low)) / (high - low || 1);
  const middle = controls.map(({ effect }) => effect).sort((a, b) => a - b)[controls.length >> 1];
  const drawing = h(
    "svg:svg.j-profile.j-effects",
    { viewBox: "0 0 290 44", role: "img", "aria-label": "The edit's effect among those of the random edits" },
    h("svg:line", { x1: 4, x2: 286, y1: 22, y2: 22 }),
    controls.map(({ effect }) => h("svg:circle", { cx: x(effect), cy: 22, r: 4 })),
    h("svg:circle.j-real", { cx: x(edited.effect), cy: 22, r: 5.5 }),
    h("svg:text", { x: x(edited.effect), y: 11, "text-anchor": "middle" }, `edit ${signed(edited.effect)}`),
    h("svg:text", { x: x(middle), y: 40, "text-anchor": "middle" }, "random edits"),
  );
  return h(
    "div.j-verdict",
    {},
    h("p", {}, name && h("span.j-strong", {}, `${name}: `), opening, verdict, ending),
    drawing,
  );
}

/**
 * A folded table of the edit's runs.
 * @param {Py.InterventionResult} comparison
 * @param {string} name The edited prompt's, if there are two.
 */
export function trials({ plain, edited, controls, word }, name) {
  const named = [
    { run: "Unedited", ...plain },
    { run: "Edited", ...edited },
    ...controls.map((trial, seed) => ({ run: `Random, seed ${seed}`, ...trial })),
  ];
  /** @type {Py.TableBlock} */
  const table = {
    type: "table",
    title: "The edit and its controls",
    header: ["Run", "Effect", `Rank of ${visible(word)}`, "Answer"],
    rows: named.map(({ run, effect, rank, answer }) => [run, signed(effect), formatCount(rank), answer]),
    csv: named,
    prose: true,
  };
  const title = `Every run${name && ` of the ${name.toLowerCase()}`}, with the random controls`;
  return draw([{ type: "fold", title, blocks: [table] }]);
}

/**
 * The trace's grade belongs to its own answer, so another answer gets no chip under it.
 * @param {Py.Origin} origin
 * @param {string} [shownAnswer]
 */
export function origin({ id, answer, reference, outcome, risk, likeness }, shownAnswer = answer) {
  const isSame = shownAnswer.trim() === answer.trim();
  const grade = isSame
    ? [`Trace ${id} answered “${answer}” `, outcomeChip(outcome)]
    : [
        h("span.j-strong", {}, "This answer is not graded."),
        ` Trace ${id} had another, “${answer}”, which is ${outcome}.`,
      ];
  const truth = h("span.j-strong", {}, reference || "none recorded");
  const more = h("span.j-under", {}, risk && `Its card's risk is ${risk}. `, likeness);
  return h("p", {}, grade, " Reference: ", truth, more);
}

/**
 * @param {Py.Standing} standing
 * @param {number} score
 */
function histogram({ right, wrong }, score) {
  const [tallest, width] = [Math.max(...right, ...wrong), 300 / right.length];
  /** @type {(shares: number[], colour: string, shift: number) => HTMLElement[]} */
  const bars = (shares, colour, shift) =>
    shares.map((share, bin) => {
      const [height, style] = [(90 * share) / tallest, { fill: `var(--${colour})` }];
      return h("svg:rect", { x: 10 + width * (bin + shift), width: 0.42 * width, y: 106 - height, height, style });
    });
  const [title, at] = ["This answer's score among the study's", 10 + 300 * score];
  const drawing = h(
    "svg:svg.j-profile",
    { viewBox: "0 0 320 122", role: "img", "aria-label": title },
    bars(right, "right", 0.06),
    bars(wrong, "wrong", 0.52),
    h("svg:polyline.j-line-ink", { points: `${at},14 ${at},106` }),
    h("svg:text", { x: Math.max(32, Math.min(288, at)), y: 10, "text-anchor": "middle" }, "this answer"),
    [0, 0.5, 1].map((value) => h("svg:text", { x: 10 + 300 * value, y: 119, "text-anchor": "middle" }, String(value))),
  );
  const key = ["right", "wrong"].map((name) =>
    h("span", {}, h("i", { style: { background: `var(--${name})` } }), `Share of ${name} answers`),
  );
  return h("div", {}, h("h3", {}, title), drawing, h("div.j-key", {}, key));
}

/**
 * @param {Py.Risk} risk
 * @param {Py.Origin} [from]
 */
function scored({ score, detector, standing, warnings, caveat, ...rest }, from) {
  const figure = h("span.j-strong", {}, score.toFixed(3));
  const why = "That is the score that was chosen there, for the recorded answer, so the two need not agree.";
  return [
    h("p", {}, `Under ${detector} it scores `, figure, ", which is not a probability. ", standing?.text),
    from?.score && h("p", {}, `The trace's card also showed ${from.score}. ${why}`),
    warnings.map(problem),
    h("div.j-columns", {}, !!standing?.right.length && histogram(standing, score), drivers(rest)),
    h("p.j-note", {}, caveat),
  ];
}

/**
 * One line with the answers' risk scores, and how far they can be trusted. Nothing if no answer has a score.
 * @param {{ unedited: Py.Readout, which: string }[]} answers `which` names an answer, as "the second answer".
 */
export function riskInBrief(answers) {
  const scores = answers.flatMap(({ unedited: { risk }, which }) =>
    risk?.score == null ? [] : `${risk.score.toFixed(2)}${which === "the answer" ? "" : ` for ${which}`}`,
  );
  if (!scores.length) return null;
  return h(
    "p.j-risk-in-brief",
    {},
    `Risk score: ${scores.join(" and ")} (from 0 to 1; higher is likelier wrong). `,
    h("span.j-strong", {}, "Do not rely on it:"),
    " it has never been validated on live answers.",
  );
}

/**
 * A folded account of a readout's risk score, or of why it has none.
 * @param {Py.Readout} readout
 * @param {string} which How to name its answer.
 * @param {Record<string, string>} labels The features' names for a reader.
 */
export function risk({ risk, features, origin }, which, labels) {
  if (!risk) return null;
  const rows = Object.entries(features).map(([name, value]) => [labels[name] ?? name, formatNumber(value)]);
  /** @type {Py.TableBlock} */
  const table = { type: "table", title: "Features", header: ["Feature", "Value"], rows, csv: [features] };
  const title = risk.score === null ? `Why ${which} has no risk score` : `Behind the risk score of ${which}`;
  const account = h(
    "div.j-stack",
    {},
    risk.score === null ? h("p", {}, `No score. ${risk.reason}`) : scored(risk, origin),
    rows.length > 0 && draw([{ type: "fold", title: `The ${rows.length} features`, blocks: [table] }]),
  );
  return h("details.j-fold.j-risk", {}, h("summary", {}, title), account);
}
