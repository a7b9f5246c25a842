// The first exercise: a threshold over a few answers draws their ROC curve. It needs no Python.

/** @import { Child } from "../dom.js" */
/** @import { BlockOf } from "../draw.js" */
import { canvas, label } from "../canvas.js";
import { fill, h } from "../dom.js";
import { remember, state } from "../router.js";
import { verdict } from "./goals.js";

const [STRIP_HEIGHT, GRID_HEIGHT, MARGIN, LEFT, TOP, BOTTOM] = [92, 220, 30, 48, 10, 38];

/**
 * The URL's `flagged` is how many answers the threshold flags.
 * @param {BlockOf<"labCurve">} block
 */
export function labCurve({ answers }) {
  const [n, nWrong] = [answers.length, answers.filter(({ is_wrong }) => is_wrong).length];
  const nRight = n - nWrong;
  /** The errors and the right answers among the riskiest `count`. */
  const among = (/** @type {number} */ count) => {
    const nCaught = answers.slice(0, count).filter(({ is_wrong }) => is_wrong).length;
    return { nCaught, nAlarms: count - nCaught };
  };
  const nWins = answers.reduce((sum, { is_wrong }, i) => sum + (is_wrong ? 0 : among(i).nCaught), 0);
  let nFlagged = Math.max(0, Math.min(n, Math.floor(Number(state.flagged)) || 0));

  /** @param {number} rank The riskiest answer has 0. */
  const xOf = (rank) => MARGIN + ((strip.svg.clientWidth - 2 * MARGIN) * (n - 1 - rank)) / (n - 1);

  /** @param {number} width */
  function drawStrip(width) {
    const [x, y] = [Math.max(13, Math.min(width - 13, xOf(nFlagged - 0.5))), 46];
    return [
      h("svg:rect.j-flagged", { x, y: 0, width: width - x, height: STRIP_HEIGHT - 22 }),
      answers.map(({ is_wrong }, rank) => [
        h(`svg:circle.j-fill-${is_wrong ? "wrong" : "right"}`, { cx: xOf(rank), cy: y, r: 9 }),
        label(xOf(rank), y + 4, is_wrong ? "✗" : "✓", "middle", { class: "j-on-dot" }),
      ]),
      h("svg:line.j-cut", { x1: x, x2: x, y1: 0, y2: STRIP_HEIGHT - 22 }),
      h("svg:circle.j-grip", { cx: x, cy: 14, r: 11 }),
      label(width / 2, STRIP_HEIGHT - 4, "✓ right, ✗ wrong. In order of score: riskier →"),
    ];
  }

  /** @param {number} width */
  function drawGrid(width) {
    const [across, up] = [Math.min(width - LEFT - 12, 300) / nRight, (GRID_HEIGHT - TOP - BOTTOM) / nWrong];
    /** @type {(counts: { nCaught: number, nAlarms: number }) => number[]} */
    const placeOf = ({ nCaught, nAlarms }) => [LEFT + nAlarms * across, GRID_HEIGHT - BOTTOM - nCaught * up];
    const rights = answers.flatMap(({ is_wrong }, i) => (is_wrong ? [] : [i]));
    const squares = rights.map((i, column) =>
      Array.from({ length: nWrong }, (_, row) => {
        const [x, y] = placeOf({ nCaught: row + 1, nAlarms: column });
        const isUnder = i < nFlagged && row < among(i).nCaught;
        return h(isUnder ? "svg:rect.j-pair.j-under-curve" : "svg:rect.j-pair", { x, y, width: across, height: up });
      }),
    );
    const points = Array.from({ length: nFlagged + 1 }, (_, count) => placeOf(among(count)));
    const [[cx, cy], floor] = [points[nFlagged], GRID_HEIGHT - BOTTOM];
    return [
      squares,
      Array.from({ length: nRight + 1 }, (_, i) => label(LEFT + i * across, floor + 15, String(i))),
      Array.from({ length: nWrong + 1 }, (_, i) => label(LEFT - 10, floor - i * up + 4, String(i), "end")),
      label(LEFT + (nRight * across) / 2, GRID_HEIGHT - 4, "Right answers flagged"),
      label(0, 0, "Errors flagged", "middle", { transform: `translate(14 ${(TOP + floor) / 2}) rotate(-90)` }),
      h("svg:polyline.j-pooled-curve", { points: points.join(" "), style: { stroke: "var(--ink)" } }),
      h("svg:circle", { cx, cy, r: 5, style: { fill: "var(--ink)" } }),
    ];
  }

  /** @returns {Child} */
  function story() {
    if (!nFlagged) return h("p", {}, "Nothing is flagged yet, so the curve starts in the corner.");
    const { text, is_wrong } = answers[nFlagged - 1];
    const move = is_wrong
      ? "That is an error caught, so the curve goes up."
      : "That is a false alarm, so it goes right.";
    if (nFlagged < n) return h("p", {}, h("span.j-strong", {}, `${text}. `), move);
    const nPairs = nWrong * nRight;
    return verdict(true, [
      `Each square is a pair of one wrong and one right answer. In the ${nWins} under the curve, the wrong one scored `,
      `higher. So the area under the ROC curve, the AUROC, is ${nWins} / ${nPairs} = ${(nWins / nPairs).toFixed(2)}.`,
    ]);
  }

  /** @param {number} count */
  function flag(count) {
    if (count === nFlagged) return;
    remember({ flagged: String((nFlagged = count)) });
    redraw();
  }

  const strip = canvas("The threshold", STRIP_HEIGHT, drawStrip, (x) =>
    flag(answers.filter((_, rank) => xOf(rank) > x).length),
  );
  const grid = canvas("The ROC curve so far", GRID_HEIGHT, drawGrid, () => {});
  const words = h("div", { "aria-live": "polite" });
  const slider = { role: "slider", tabindex: "0", "aria-valuemin": "0", "aria-valuemax": String(n) };
  Object.entries(slider).forEach((setting) => strip.svg.setAttribute(...setting));
  strip.svg.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft") flag(Math.min(n, nFlagged + 1));
    if (key === "ArrowRight") flag(Math.max(0, nFlagged - 1));
  });
  function redraw() {
    strip.svg.setAttribute("aria-valuenow", String(n - nFlagged));
    strip.svg.setAttribute("aria-valuetext", `${nFlagged} of ${n} answers flagged`);
    strip.redraw();
    grid.redraw();
    fill(words, story());
  }
  redraw();
  return h("div.j-stack.j-lab-curve", {}, h("div", {}, strip.svg), h("div.j-pictures", {}, grid.svg, words));
}
