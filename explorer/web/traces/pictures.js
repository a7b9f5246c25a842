// The two drawings of Traces: the histograms and the ROC curve. They share one threshold, which can be dragged on either.

/** @import { Child } from "../dom.js" */
/** @import { Figures } from "./filters.js" */
/** @import { Curve } from "./statistics.js" */
/** @import { Table } from "./table.js" */
import { canvas, label } from "../canvas.js";
import { h } from "../dom.js";
import { formatCount, formatNumber } from "../text.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [232, 42, 16, 8, 38];
// How near to the threshold, in pixels, a press takes hold of it. Further away, a drag selects a range.
const GRIP = 18;
const CURVE_POINTS = 300;
export const SPLIT_COLOURS = ["logprob", "combined", "rival-1", "rival-2", "rival-3", "wrong"];

/**
 * @typedef {object} Drawn
 * @property {Figures} figures
 * @property {number} point The threshold's place on the curve, or -1 if nothing is flagged.
 * @property {number} cut The threshold, in the score's own units.
 * @property {[number, number]} range The scores that the list is limited to.
 */

/**
 * @typedef {object} Handlers
 * @property {(cut: number, isFinal: boolean) => void} oncut
 * @property {(point: number, isFinal: boolean) => void} onpoint
 * @property {(low: number, high: number) => void} onrange
 */

/**
 * Round numbers between two ends.
 * @type {(low: number, high: number) => number[]}
 */
function ticksBetween(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * ([1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 5.5) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.min(7, Math.floor(high / step) - first + 1) }, (_, i) => (first + i) * step);
}

/**
 * @param {Py.TraceBrowser} block
 * @param {Table["scale"]} scale
 * @param {() => Drawn} current
 * @param {Handlers} handlers
 */
export function histograms(block, { low, high, nBins }, current, { oncut, onrange }) {
  const span = () => svg.clientWidth - 2 * RIGHT;
  /** @param {number} score */
  const xOf = (score) => RIGHT + span() * Math.min(1, Math.max(0, (score - low) / (high - low)));
  /** @param {number} x It gets no more digits than a pixel can tell apart. */
  const scoreAt = (x) => {
    const unit = 10 ** Math.floor(Math.log10((high - low) / span()));
    return Number((Math.round((low + ((high - low) * (x - RIGHT)) / span()) / unit) * unit).toPrecision(12));
  };
  /** @type {{ from: number, to: number, holdsCut: boolean } | undefined} */
  let drag;

  /** @param {number} width */
  function content(width) {
    const { figures, cut, range } = current();
    const [floor, middle] = [HEIGHT - BOTTOM, (TOP + HEIGHT - BOTTOM) / 2];
    const totals = [figures.curve.nRight, figures.curve.nWrong];
    const shares = Array.from(figures.binCounts, (count, i) => count / Math.max(1, totals[i % 2]));
    const scale = (middle - TOP - 18) / Math.max(...shares, 1e-9);
    const bars = shares.map((share, i) => {
      const height = share && Math.max(1, share * scale);
      const box = { x: RIGHT + (span() * (i >> 1)) / nBins, y: i % 2 ? middle - height : middle + 1, height };
      return share > 0 && h(`svg:rect.j-fill-${i % 2 ? "wrong" : "right"}`, { ...box, width: span() / nBins - 1 });
    });
    /** @type {(name: string, from: number, to: number) => Child} */
    const band = (name, from, to) =>
      h(`svg:rect.${name}`, { x: Math.min(from, to), y: TOP, width: Math.abs(to - from), height: floor - TOP });
    const [x, isBrushing] = [xOf(cut), drag && !drag.holdsCut];
    const riskier = block.direction > 0 ? "riskier →" : "← riskier";
    return [
      band("j-flagged", x, block.direction > 0 ? width - RIGHT : RIGHT),
      bars,
      isBrushing && drag && band("j-brush", drag.from, drag.to),
      !isBrushing && range.some(Number.isFinite) && band("j-brush", xOf(range[0]), xOf(range[1])),
      label(RIGHT + 4, TOP + 13, `${formatCount(totals[1])} wrong`, "start", { class: "j-name" }),
      label(RIGHT + 4, floor - 5, `${formatCount(totals[0])} right`, "start", { class: "j-name" }),
      ticksBetween(low, high).map((tick) => label(xOf(tick), floor + 15, formatNumber(tick))),
      label(width / 2, HEIGHT - 4, `${block.score_label} (${riskier})`),
      h("svg:line.j-cut", { x1: x, x2: x, y1: TOP, y2: floor }),
      h("svg:circle.j-grip", { cx: x, cy: middle, r: 8 }),
    ];
  }

  const { svg, redraw } = canvas("The scores of wrong and of right answers", HEIGHT, content, (x, _, phase) => {
    if (phase === "start" || !drag) drag = { from: x, to: x, holdsCut: Math.abs(x - xOf(current().cut)) < GRIP };
    const { from, holdsCut } = Object.assign(drag, { to: x });
    if (phase === "end") drag = undefined;
    if (holdsCut || (phase === "end" && Math.abs(x - from) < 5)) oncut(scoreAt(x), phase === "end");
    else if (phase !== "end") redraw();
    // The outer bins also hold the scores beyond them, so a drag to the edge sets no bound on that side.
    else
      onrange(
        Math.min(from, x) <= RIGHT ? -Infinity : scoreAt(Math.min(from, x)),
        Math.max(from, x) >= RIGHT + span() ? Infinity : scoreAt(Math.max(from, x)),
      );
  });
  return { svg, redraw };
}

/**
 * @param {() => Drawn} current
 * @param {Handlers} handlers
 */
export function rocCurve(current, { onpoint }) {
  /** @param {number} share */
  const xOf = (share) => LEFT + share * (svg.clientWidth - LEFT - RIGHT);
  /** @param {number} share */
  const yOf = (share) => HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM);
  /** @type {(curve: Curve, point: number) => [number, number]} */
  const placeOf = (curve, point) => [
    xOf((curve.alarms[point] ?? 0) / curve.nRight),
    yOf((curve.caught[point] ?? 0) / curve.nWrong),
  ];
  /** @type {(curve: Curve) => number[]} An even sample of its points, from the one that flags nothing. */
  const sample = ({ cuts }) => {
    const n = Math.min(CURVE_POINTS, cuts.length);
    return Array.from({ length: n + 1 }, (_, i) => Math.round((i * cuts.length) / n) - 1);
  };
  /** @type {(curve: Curve, name: string, colour: string) => Child} */
  const line = (curve, name, colour) =>
    h(`svg:polyline.${name}`, {
      points: sample(curve)
        .map((point) => placeOf(curve, point).map(Math.round))
        .join(" "),
      style: { stroke: `var(--${colour})` },
    });

  /** @param {number} width */
  function content(width) {
    const { figures, point } = current();
    const frame = [0, 0.5, 1].map((share) => [
      h("svg:line", { x1: LEFT, x2: width - RIGHT, y1: yOf(share), y2: yOf(share) }),
      h("svg:line", { x1: xOf(share), x2: xOf(share), y1: TOP, y2: yOf(0) }),
      label(xOf(share), yOf(0) + 15, `${100 * share}%`),
      share !== 0.5 && label(LEFT - 4, yOf(share) + 4, `${100 * share}%`, "end"),
    ]);
    const axes = [
      h("svg:line.j-chance", { x1: LEFT, y1: yOf(0), x2: xOf(1), y2: TOP }),
      label(xOf(0.5), HEIGHT - 4, "Right answers flagged"),
      label(0, 0, "Errors flagged", "middle", { transform: `translate(26 ${yOf(0.5)}) rotate(-90)` }),
    ];
    if (Number.isNaN(figures.curve.auroc)) return [frame, axes];
    const [cx, cy] = placeOf(figures.curve, point);
    return [
      frame,
      axes,
      figures.split?.curves.map(({ curve }, i) => line(curve, "j-class-curve", SPLIT_COLOURS[i])),
      line(figures.curve, "j-pooled-curve", "ink"),
      h("svg:circle.j-grip", { cx, cy, r: 8 }),
    ];
  }

  const { svg, redraw } = canvas("The ROC curve", HEIGHT, content, (x, y, phase) => {
    const { curve } = current().figures;
    if (Number.isNaN(curve.auroc)) return;
    /** @param {number} point */
    const distance = (point) => Math.hypot(placeOf(curve, point)[0] - x, placeOf(curve, point)[1] - y);
    const nearest = sample(curve).reduce((best, point) => (distance(point) < distance(best) ? point : best));
    onpoint(Math.max(0, nearest), phase === "end");
  });
  return { svg, redraw };
}
