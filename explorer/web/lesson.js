// The Lesson's controls. Every figure in them was computed in Python.

/** @import { BlockOf } from "./draw.js" */
/** @import { State } from "./source.js" */
import { themeSwitch } from "./appearance.js";
import { discardCharts } from "./charts.js";
import { onClicker } from "./clicker.js";
import { button, fill, h } from "./dom.js";
import { draw } from "./draw.js";
import { go, linkTo, remember, state } from "./router.js";
import { spans } from "./text.js";

/**
 * A step has at most one, and the URL's `show` says which option it shows.
 * @param {BlockOf<"reveal">} block
 */
export function reveal(block) {
  const outcome = h("div.j-stack", { "aria-live": "polite" });
  let current = block.options[Number(state.show) - 1] ? Number(state.show) - 1 : 0;
  const show = () => {
    choices.forEach((choice, i) => choice.setAttribute("aria-pressed", String(i === current)));
    discardCharts(outcome);
    fill(outcome, draw(block.options[current].blocks));
  };
  /** @param {number} index */
  const choose = (index) => {
    if (!block.options[index]) return false;
    remember({ show: String((current = index) + 1) });
    show();
    return true;
  };
  const choices = block.options.map(({ label }, i) => button(label, () => choose(i), { "data-focus": `show ${i}` }));
  const task = h(
    "div.j-buttons.j-task",
    { role: "group", "aria-label": block.ask },
    h("span.j-strong", {}, block.ask),
    choices,
  );
  onClicker(task, (direction) => choose(current + direction));
  show();
  return h("div.j-stack", {}, task, outcome);
}

/**
 * The URL's `quiz` has a character for each question: the choice made, "s" if it was only shown, or "-".
 * @param {BlockOf<"quiz">} block
 */
export function quiz(block) {
  const guesses = block.items.map((_, i) => state.quiz?.[i] ?? "-");
  const verdicts = block.items.map(() => h("div.j-buttons", { "aria-live": "polite", tabindex: -1 }));
  /** @type {(index: number, said: string) => void} */
  const guess = (index, said) => {
    guesses[index] = said;
    remember({ quiz: guesses.join("") });
    const hadFocus = verdicts[index].contains(document.activeElement);
    show(index);
    if (hadFocus) verdicts[index].focus({ preventScroll: true });
  };
  /** @param {number} index */
  const show = (index) => {
    const { solution, explanation } = block.items[index];
    if (guesses[index] === "-")
      return fill(
        verdicts[index],
        block.choices.map((label, i) => button(label, () => guess(index, String(i)))),
      );
    const mark = guesses[index] === String(solution) ? "You were right. " : guesses[index] === "s" ? "" : "Not so. ";
    fill(verdicts[index], h("span", {}, h("span.j-strong", {}, mark), explanation));
  };
  const cards = block.items.map((item, i) => {
    show(i);
    return h(
      "div.j-card.j-stack",
      {},
      h("p", {}, h("span.j-strong", {}, item.prompt), h("br"), item.answer),
      verdicts[i],
    );
  });
  const element = h("div.j-quiz", {}, cards);
  onClicker(element, (direction) => {
    const index = direction > 0 ? guesses.indexOf("-") : guesses.lastIndexOf("s");
    if (index >= 0) guess(index, direction > 0 ? "s" : "-");
    return index >= 0;
  });
  return element;
}

/** @param {BlockOf<"headline">} block */
export function headline(block) {
  const figure = h("p.j-big", {}, h("span.j-under", {}, block.name), block.value);
  return h("div.j-headline", {}, figure, h("p", {}, spans(block.text)));
}

/** @param {BlockOf<"steps">} block */
export function steps(block) {
  /**
   * The quiz's answers go along from step to step. They are read on a click, since they may have changed by then.
   * @type {(to: State, attributes: import("./dom.js").Attributes, label: string) => HTMLElement}
   */
  const stepLink = (to, attributes, label) => {
    const carried = { ...to, present: state.present, quiz: state.quiz };
    const link = linkTo(carried, attributes, label);
    link.addEventListener("click", () => (carried.quiz = state.quiz), { capture: true });
    return link;
  };
  const dots = block.steps.map(([title, to], i) => {
    const attributes = { title, "aria-label": `Step ${i + 1}: ${title}`, "data-focus": `step ${i}` };
    return stepLink(to, { ...attributes, "aria-current": i === block.current && "step" }, String(i + 1));
  });
  const present = button("Present", () => go({ ...state, present: state.present ? null : "1" }), {
    "aria-pressed": String(Boolean(state.present)),
    "data-focus": "present",
    title: "Large type. The arrow keys or a clicker go through it, and Escape leaves.",
  });
  /** @type {(offset: number, label: string) => HTMLElement} */
  const neighbour = (offset, label) => {
    const [step, rel] = [block.steps[block.current + offset], offset > 0 ? "next" : "prev"];
    const attributes = { class: offset > 0 ? "j-button j-primary" : "j-button", rel, "data-focus": rel };
    // At either end there is no link, but the focus still has somewhere to stay.
    return step ? stepLink(step[1], attributes, label) : h("span", { tabindex: -1, "data-focus": rel });
  };
  return h(
    "div.j-lesson.j-stack",
    {},
    h(
      "div.j-steps.j-lesson-head",
      {},
      h("h2", {}, block.steps[block.current][0]),
      h("nav", { "aria-label": "Lesson steps" }, dots),
      h("span.j-buttons", {}, present, state.present && themeSwitch()),
    ),
    draw(block.blocks),
    h("div.j-steps.j-lesson-foot", {}, neighbour(-1, "← Back"), neighbour(1, "Next →")),
  );
}

/** @param {BlockOf<"strip">} block */
export function strip(block) {
  /** @param {(typeof block.words)[number]} word */
  const word = ([layer, text]) => h("li", {}, h("span.j-under", {}, layer), text);
  return h("div.j-strip", {}, h("span.j-muted", {}, block.prompt), h("ol", {}, block.words.map(word)));
}
