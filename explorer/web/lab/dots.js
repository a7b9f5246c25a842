// A probe's scores on its test answers. Plotly would take longer to draw them than the probe takes to train.

/** @import { BlockOf } from "../draw.js" */
import { canvas, label } from "../canvas.js";
import { h } from "../dom.js";

const [ROW_HEIGHT, NAME_HEIGHT, AXIS_HEIGHT, MARGIN] = [54, 20, 22, 8];
// Steps of this size spread the dots evenly over their row's height.
const GOLDEN_RATIO = 1.618;

/** @param {BlockOf<"labDots">} block */
export function labDots({ title, rows }) {
  const every = rows.flatMap(({ scores }) => scores);
  const [low, high, height] = [Math.min(...every), Math.max(...every), rows.length * ROW_HEIGHT + AXIS_HEIGHT];
  /** @param {number} width */
  function content(width) {
    /** @param {number} score */
    const xOf = (score) => MARGIN + ((width - 2 * MARGIN) * (score - low)) / (high - low || 1);
    const drawn = rows.map(({ name, is_wrong, scores }, row) => {
      const [top, outcome] = [row * ROW_HEIGHT, is_wrong ? "wrong" : "right"];
      /** @param {number} i */
      const yOf = (i) => top + NAME_HEIGHT + 4 + ((i * GOLDEN_RATIO) % 1) * (ROW_HEIGHT - NAME_HEIGHT - 10);
      return [
        label(0, top + 15, `${name}: ${outcome}`, "start", { class: "j-name" }),
        scores.map((score, i) => h(`svg:circle.j-fill-${outcome}`, { cx: xOf(score), cy: yOf(i), r: 3.5 })),
        h("svg:line", { x1: 0, x2: width, y1: top + ROW_HEIGHT, y2: top + ROW_HEIGHT }),
      ];
    });
    return [drawn, label(0, height - 5, "← lower score", "start"), label(width, height - 5, "riskier →", "end")];
  }
  return h("div", {}, h("div.j-caption", {}, title), canvas(title, height, content, () => {}).svg);
}
