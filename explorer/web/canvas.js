// SVG drawings: their labels, their keys, and a frame that can be dragged on.

/** @import { Child } from "./dom.js" */
import { fill, h } from "./dom.js";

/** @type {(x: number, y: number, text: string, anchor?: string, attributes?: object) => Child} */
export const label = (x, y, text, anchor = "middle", attributes = {}) =>
  h("svg:text", { x, y, "text-anchor": anchor, ...attributes }, text);

/** @type {(colour: string, text: string) => Child} A line's entry in the key to a drawing. */
export const keyEntry = (colour, text) => h("span", {}, h("i", { style: { background: `var(--${colour})` } }), text);

/**
 * A drawing that fills its column at the size of the page's own type, and reports drags in its own pixels.
 * @param {string} title
 * @param {number} height
 * @param {(width: number) => Child} content
 * @param {(x: number, y: number, phase: "start" | "move" | "end") => void} ondrag
 */
export function canvas(title, height, content, ondrag) {
  const svg = h("svg:svg.j-drawing", { height, role: "group", "aria-label": title });
  /** @type {(phase: "start" | "move" | "end") => (event: PointerEvent) => void} */
  const report = (phase) => (event) => {
    if (phase === "start") svg.setPointerCapture(event.pointerId);
    if (!svg.hasPointerCapture(event.pointerId)) return;
    const { left, top } = svg.getBoundingClientRect();
    ondrag(event.clientX - left, event.clientY - top, phase);
  };
  svg.addEventListener("pointerdown", report("start"));
  svg.addEventListener("pointermove", report("move"));
  svg.addEventListener("pointerup", report("end"));
  const redraw = () => svg.clientWidth && fill(svg, content(svg.clientWidth));
  new ResizeObserver(redraw).observe(svg);
  return { svg, redraw };
}
