// The keys of a presenter's clicker. They step through a Lesson step's reveals, and then on to the next step.

import { all } from "./dom.js";
import { go, state } from "./router.js";

/** @type {WeakMap<Element, (direction: number) => boolean>} */
const steppers = new WeakMap();

/**
 * @param {HTMLElement} element
 * @param {(direction: number) => boolean} step Shows the next (1) or the last (-1) part, or says that there is none.
 */
export function onClicker(element, step) {
  element.dataset.clicker = "";
  steppers.set(element, step);
}

document.addEventListener("keydown", (event) => {
  if (state.page !== "lesson" || event.altKey || event.metaKey || event.ctrlKey) return;
  if (event.key === "Escape" && state.present) go({ ...state, present: null }, { stay: true });
  const keys = { ArrowRight: 1, ArrowLeft: -1, ...(state.present ? { PageDown: 1, PageUp: -1 } : {}) };
  const direction = Object.entries(keys).find(([key]) => key === event.key)?.[1];
  // A slider keeps the arrow keys, but not Page Down.
  const inControl = event.target instanceof Element && event.target.closest("input, .j-scroll");
  if (!direction || (event.key.startsWith("Arrow") && inControl)) return;
  event.preventDefault();
  if (state.present && all(document, "[data-clicker]").some((part) => steppers.get(part)?.(direction))) return;
  all(document, `.j-lesson a[rel=${direction > 0 ? "next" : "prev"}]`)[0]?.click();
});
