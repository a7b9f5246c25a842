// Going through the Lesson one press at a time: through a step's reveals, and then on to the next step.

import { all } from "./dom.js";
import { go, state } from "./router.js";

/**
 * Given 1 for forward or -1 for back, the action that shows that part, or nothing if there is none.
 * @typedef {(direction: number) => (() => void) | false | undefined} Stepper
 */

/** @type {WeakMap<Element, Stepper>} */
const steppers = new WeakMap();

/** @type {(element: HTMLElement, stepper: Stepper) => void} */
export function onClicker(element, stepper) {
  element.dataset.clicker = "";
  steppers.set(element, stepper);
}

/**
 * What one press would do inside this step, or nothing if it would leave the step.
 * @type {(step: ParentNode, direction: number) => (() => void) | undefined}
 */
export function moveWithin(step, direction) {
  const parts = all(step, "[data-clicker]");
  for (const part of direction > 0 ? parts : parts.reverse()) {
    const move = steppers.get(part)?.(direction);
    if (move) return () => (move(), part.scrollIntoView({ block: "nearest" }));
  }
}

/** @param {KeyboardEvent} event */
function directionOf(event) {
  if (state.page !== "lesson" || event.altKey || event.metaKey || event.ctrlKey) return;
  // A slider keeps the arrow keys, but not Page Down.
  const inControl = event.target instanceof Element && event.target.closest("input, .j-scroll");
  /** @type {Record<string, number>} */
  const keys = {
    ...(!inControl && { ArrowRight: 1, ArrowLeft: -1 }),
    ...(state.present && { PageDown: 1, PageUp: -1, " ": event.shiftKey ? -1 : 1 }),
  };
  return keys[event.key];
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && state.page === "lesson" && state.present)
    go({ ...state, present: null }, { stay: true });
  const direction = directionOf(event);
  if (!direction) return;
  event.preventDefault();
  all(document, `.j-lesson a[rel=${direction > 0 ? "next" : "prev"}]`)[0]?.click();
});
// A button that has the focus would otherwise be pressed when Space comes up.
document.addEventListener("keyup", (event) => directionOf(event) && event.preventDefault());
