// Whether the current exercise's goal is met. The URL's `done` has the number of each exercise whose goal is.

/** @import { Child } from "../dom.js" */
import { all, h } from "../dom.js";
import { remember, state } from "../router.js";

/** Put a tick on each finished exercise in the lab's own navigation. */
export function markDone(/** @type {ParentNode} */ within = document) {
  all(within, ".j-lab nav a").forEach((link, i) => {
    const isDone = Boolean(state.done?.includes(String(i + 1)));
    link.classList.toggle("j-done", isDone);
    link.textContent = isDone ? "✓" : String(i + 1);
    link.setAttribute("aria-label", `Exercise ${i + 1}: ${link.title}${isDone ? ", done" : ""}`);
  });
}

/**
 * Record how the student did, and return the sentence that tells them. A goal that was once met stays so.
 * @type {(isMet: boolean, text: Child) => HTMLElement}
 */
export function verdict(isMet, text) {
  if (isMet) remember({ done: [...new Set(`${state.done ?? ""}${state.step}`)].sort().join("") });
  markDone();
  return h("p.j-goal", { "data-met": isMet }, isMet && h("span.j-good", {}, "Goal met"), " ", text);
}
