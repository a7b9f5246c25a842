// Spans, tokens and numbers as the reader sees them.

/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";
import { linkTo } from "./router.js";

/**
 * A token with its whitespace made visible.
 * @param {string | undefined} text
 */
export const visible = (text) =>
  (text ?? "")
    .replace(/^ +| +$/g, (spaces) => "·".repeat(spaces.length))
    .replaceAll("\n", "↵")
    .replaceAll("\t", "⇥") || "∅";

/**
 * @param {Py.Text} text
 * @returns {Child}
 */
export function spans(text) {
  if (Array.isArray(text)) return text.map(spans);
  if (typeof text === "string") return text;
  if (text.style === "piece") return h(`${text.marked ? "mark" : "span"}.j-piece`, {}, visible(text.text));
  const attributes = { class: text.style ? `j-${text.style}` : null, title: text.title };
  if (text.link) return linkTo(text.link, attributes, text.text);
  if (text.href) return h("a", { href: text.href, target: "_blank", rel: "noopener" }, text.text);
  return h("span", attributes, text.text);
}

/** @param {number | null | undefined} value */
export function formatNumber(value, digits = 4) {
  if (value == null) return "none";
  if (Math.abs(value) > 1e300) return value > 0 ? "∞" : "−∞";
  return String(Number(value.toPrecision(digits))).replace("-", "−");
}

/** @param {number} n */
export const formatCount = (n) => n.toLocaleString("en");
