// The front page's doors, each with a small picture.

/** @import { BlockOf } from "./draw.js" */
import { h } from "./dom.js";
import { linkTo } from "./router.js";

const [WIDTH, HEIGHT] = [320, 150];

/** @param {Py.Mark} mark */
function drawMark({ box, colour, opacity, text }) {
  const [x, y, width, height] = box.map((side, i) => (side * (i % 2 ? HEIGHT : WIDTH)) / 100);
  return [
    h("svg:rect", { x, y, width, height, rx: 2, opacity, style: { fill: `var(--${colour})` } }),
    text && h("svg:text", { x: x + width / 2, y: y + height / 2 + 4, "text-anchor": "middle" }, text),
  ];
}

/** @param {BlockOf<"doors">} block */
export function doors(block) {
  /** @param {Py.Door} door */
  const door = ({ title, text, link, picture, caption }) =>
    linkTo(
      link,
      { class: "j-door" },
      h("h2", {}, `${title} →`),
      h("p", {}, text),
      h("svg:svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" }, picture.map(drawMark)),
      h("p.j-note", {}, caption),
    );
  return h("div.j-doors", {}, block.doors.map(door));
}
