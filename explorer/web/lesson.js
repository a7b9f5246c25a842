// The Lesson's controls. Every figure in them was computed in Python.

/** @import { BlockOf } from "./draw.js" */
import { themeSwitch } from "./appearance.js";
import { discardCharts } from "./charts.js";
import { moveWithin, onClicker } from "./clicker.js";
import { all, button, fill, h, keepingFocus } from "./dom.js";
import { draw } from "./draw.js";
import { go, inThisTab, linkTo, remember, state, urlOf } from "./router.js";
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
    remember({ show: String((current = index) + 1) });
    show();
  };
  const choices = block.options.map(({ label }, i) => button(label, () => choose(i), { "data-focus": `show ${i}` }));
  const task = h(
    "div.j-buttons.j-task",
    { role: "group", "aria-label": block.ask },
    h("span.j-strong", {}, block.ask),
    choices,
  );
  onClicker(task, (direction) => block.options[current + direction] && (() => choose(current + direction)));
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
    return index >= 0 && (() => guess(index, direction > 0 ? "s" : "-"));
  });
  return element;
}

/** @param {BlockOf<"headline">} block */
export function headline(block) {
  const figure = h("p.j-big", {}, h("span.j-under", {}, block.name), block.value);
  return h("div.j-headline", {}, figure, h("p", {}, spans(block.text)));
}

/** @param {BlockOf<"steps">} block */
export function steps({ current, titles, blocks }) {
  /** @param {number} index The quiz's answers go along from step to step. */
  const stepAt = (index) => ({ page: "lesson", step: String(index + 1), present: state.present, quiz: state.quiz });
  const dots = titles.map((title, i) => {
    const attributes = { title, "aria-label": `Step ${i + 1}: ${title}`, "data-focus": `step ${i}` };
    return linkTo(() => stepAt(i), { ...attributes, "aria-current": i === current && "step" }, String(i + 1));
  });
  const present = button("Present", () => go({ ...state, present: state.present ? null : "1" }), {
    "aria-pressed": String(Boolean(state.present)),
    "data-focus": "present",
    title: "Large type. Space, the arrow keys or a clicker go through it, and Escape leaves.",
  });
  const foot = h("div.j-steps.j-lesson-foot");
  const head = h(
    "div.j-steps.j-lesson-head",
    {},
    h("h2", {}, titles[current]),
    h("nav", { "aria-label": "Lesson steps" }, dots),
    h("span.j-buttons", {}, present, state.present && themeSwitch()),
  );
  const lesson = h("div.j-lesson.j-stack", {}, head, draw(blocks), foot);

  /** @param {number} direction */
  async function press(direction) {
    const move = moveWithin(lesson, direction);
    if (move) return move();
    await go(stepAt(current + direction));
    // Going back undoes one press, so it lands on the earlier step's last reveal.
    while (direction < 0 && moveWithin(document, 1)) moveWithin(document, 1)?.();
    all(document, ".j-lesson")[0]?.dispatchEvent(new Event("change"));
  }

  /** @type {(direction: number, label: string) => HTMLElement} */
  const neighbour = (direction, label) => {
    const [hasStep, rel] = [current + direction in titles, direction > 0 ? "next" : "prev"];
    // At either end there is no link, but the focus still has somewhere to stay.
    if (!hasStep && !moveWithin(lesson, direction)) return h("span", { tabindex: -1, "data-focus": rel });
    const href = urlOf(stepAt(hasStep ? current + direction : current));
    const onclick = inThisTab(() => press(direction));
    return h(direction > 0 ? "a.j-button.j-primary" : "a.j-button", { href, rel, "data-focus": rel, onclick }, label);
  };
  const drawFoot = () => {
    const links = [neighbour(-1, "← Back"), neighbour(1, "Next →")];
    if (links.some((link, i) => link.tagName !== foot.children[i]?.tagName)) keepingFocus(() => fill(foot, links));
  };
  for (const name of ["click", "change"]) lesson.addEventListener(name, drawFoot);
  drawFoot();
  return lesson;
}

/** @param {BlockOf<"strip">} block */
export function strip(block) {
  /** @param {(typeof block.words)[number]} word */
  const word = ([layer, text]) => h("li", {}, h("span.j-under", {}, layer), text);
  return h("div.j-strip", {}, h("span.j-muted", {}, block.prompt), h("ol", {}, block.words.map(word)));
}
