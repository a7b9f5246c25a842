// The Lesson's controls. Every figure in them was computed in Python.

/** @import { BlockOf } from "./draw.js" */
/** @import { State } from "./source.js" */
import { outcomeChip, profileChart } from "./card.js";
import { discardCharts } from "./charts.js";
import { all, button, fill, h } from "./dom.js";
import { draw } from "./draw.js";
import { go, linkTo, state } from "./router.js";

/** @param {BlockOf<"reveal">} block */
export function reveal(block) {
  const outcome = h("div.j-stack", { "aria-live": "polite" });
  /** @param {number} index */
  const choose = (index) => {
    choices.forEach((choice, i) => choice.setAttribute("aria-pressed", String(i === index)));
    discardCharts(outcome);
    fill(outcome, draw(block.options[index].blocks));
  };
  const choices = block.options.map((option, i) => button(option.label, () => choose(i), { "aria-pressed": "false" }));
  if (block.start != null) choose(block.start);
  return h(
    "div.j-stack",
    {},
    h("div.j-buttons.j-task", { role: "group", "aria-label": block.ask }, h("span.j-strong", {}, block.ask), choices),
    outcome,
  );
}

/** @param {BlockOf<"quiz">} block */
export function quiz(block) {
  const guesses = new Map();
  const summary = h("div.j-stack", { "aria-live": "polite" });
  /** @param {Py.QuizItem} item */
  const question = (item) => {
    const verdict = h("div.j-buttons", { "aria-live": "polite" });
    /** @param {string} said */
    const guess = (said) => {
      guesses.set(item, said === item.outcome);
      const result = h(
        "span",
        { tabindex: -1 },
        `${said === item.outcome ? "Yes" : "No"}, the model is `,
        outcomeChip(item.outcome),
        `. The answer is ${item.reference}.`,
      );
      fill(verdict, result);
      result.focus();
      const hits = [...guesses.values()].filter(Boolean).length;
      if (guesses.size === block.items.length)
        fill(summary, h("p.j-finding", {}, `You judged ${hits} of ${guesses.size} correctly.`));
    };
    fill(
      verdict,
      button("Right", () => guess("right")),
      button("Wrong", () => guess("wrong")),
    );
    return h(
      "div.j-card.j-stack",
      {},
      h("p", {}, item.prompt, h("br"), h("span.j-strong", {}, item.answer)),
      profileChart(item.profile, item.typical, "Lens entropy by layer"),
      verdict,
    );
  };
  return h("div.j-stack", {}, h("div.j-quiz", {}, block.items.map(question)), summary);
}

/** @param {BlockOf<"steps">} block */
export function steps(block) {
  /** @param {State} to */
  const carried = (to) => ({ ...to, present: state.present });
  /** @type {(step: [string, State], i: number) => HTMLElement} */
  const dot = ([title, to], i) =>
    linkTo(
      to,
      {
        title,
        "aria-label": `Step ${i + 1}: ${title}`,
        "aria-current": i === block.current && "step",
        "data-focus": `step ${i}`,
      },
      String(i + 1),
    );
  const toggle = () => go({ ...state, present: state.present ? null : "1" });
  const present = button("Present", toggle, {
    "aria-pressed": String(Boolean(state.present)),
    "data-focus": "present",
    title: "Large type. The arrow keys change step.",
  });
  /** @type {(offset: number, label: string) => HTMLElement} */
  const neighbour = (offset, label) => {
    const step = block.steps[block.current + offset];
    return step
      ? linkTo(
          carried(step[1]),
          { class: offset > 0 ? "j-button j-primary" : "j-button", rel: offset > 0 ? "next" : "prev" },
          label,
        )
      : h("span");
  };
  return h(
    "div.j-lesson.j-stack",
    {},
    h(
      "div.j-steps",
      {},
      h(
        "nav",
        { "aria-label": "Lesson steps" },
        block.steps.map(([title, to], i) => dot([title, carried(to)], i)),
      ),
      present,
    ),
    h("h2", {}, block.steps[block.current][0]),
    draw(block.blocks),
    h("div.j-steps", {}, neighbour(-1, "← Back"), neighbour(1, "Next →")),
  );
}

document.addEventListener("keydown", (event) => {
  const rel = {
    ArrowRight: "next",
    PageDown: state.present && "next",
    ArrowLeft: "prev",
    PageUp: state.present && "prev",
  }[event.key];
  // A slider keeps the arrow keys, but a clicker's Page Down always changes step.
  const inControl = event.target instanceof Element && event.target.closest("input, .j-scroll");
  const busy = event.altKey || event.metaKey || event.ctrlKey || (event.key.startsWith("Arrow") && inControl);
  const link = rel && !busy && all(document, `.j-lesson a[rel=${rel}]`)[0];
  if (!link) return;
  event.preventDefault();
  link.click();
});

/** @param {BlockOf<"strip">} block */
export function strip(block) {
  /** @param {(typeof block.words)[number]} word */
  const word = ([layer, text]) => h("li", {}, h("span.j-under", {}, layer), text);
  return h("div.j-strip", {}, h("span.j-muted", {}, block.prompt), h("ol", {}, block.words.map(word)));
}
