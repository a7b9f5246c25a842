// The lab's frame, and the tasks that Python does for it. All of a student's work is in the URL.

/** @import { BlockOf } from "../draw.js" */
import { button, field, fill, h, messageOf, problem, progress, select } from "../dom.js";
import { draw } from "../draw.js";
import { linkTo, remember, state } from "../router.js";
import { source } from "../source.js";
import { markDone, verdict } from "./goals.js";

/** @param {BlockOf<"lab">} block */
export function lab({ current, titles, blocks }) {
  /** @type {(index: number, attributes: import("../dom.js").Attributes, label: string) => HTMLElement} */
  const exerciseLink = (index, attributes, label) =>
    linkTo(() => ({ ...state, step: String(index + 1) }), attributes, label);
  const dots = titles.map((title, i) =>
    exerciseLink(i, { title, "aria-current": i === current && "step", "data-focus": `exercise ${i}` }, ""),
  );
  const head = h(
    "div.j-steps.j-lesson-head",
    {},
    h("h2", {}, `${current + 1}. ${titles[current]}`),
    h("nav", { "aria-label": "Exercises" }, dots),
  );
  const back = { class: "j-button", "data-focus": "prev" };
  const foot = h(
    "div.j-steps",
    {},
    current ? exerciseLink(current - 1, back, "← Back") : linkTo({ page: "lesson" }, back, "← Lesson"),
    current + 1 < titles.length
      ? exerciseLink(current + 1, { class: "j-button", "data-focus": "next" }, "Next →")
      : h("p.j-note", {}, "This page's address holds all your work. Copy it to hand it in."),
  );
  const frame = h("div.j-lesson.j-lab.j-stack", {}, head, draw(blocks), foot);
  markDone(frame);
  return frame;
}

/**
 * @param {Py.LabInput} input
 * @param {string} separator
 * @param {(value: string) => void} onchange
 */
function inputOf({ name, label, options, is_menu }, separator, onchange) {
  if (is_menu) return field(label, select(name, options, state[name] ?? "", onchange));
  const chosen = new Set(state[name]?.split(separator));
  const toggles = options.map(([value, text, detail]) => {
    const toggle = button(text, () => {
      if (!chosen.delete(value)) chosen.add(value);
      toggle.setAttribute("aria-pressed", String(chosen.has(value)));
      onchange(options.flatMap(([other]) => (chosen.has(other) ? [other] : [])).join(separator));
    });
    toggle.setAttribute("aria-pressed", String(chosen.has(value)));
    if (detail) toggle.append(" ", h("span.j-under", {}, detail));
    return toggle;
  });
  return h("div.j-toggles", { role: "group", "aria-label": label }, h("span.j-strong", {}, label), toggles);
}

/** @param {BlockOf<"labTask">} block */
export function labTask(block) {
  const outcome = h("div.j-stack.j-lab-result", { "aria-live": "polite" });
  /** @type {Record<string, string>} The choices that have not been tried yet. */
  const changes = {};
  let latest = 0;

  async function run() {
    const mine = ++latest;
    /** @param {string} step */
    const report = (step) => mine === latest && fill(outcome, progress(step));
    outcome.setAttribute("aria-busy", "true");
    const result = await source.lab({ ...state, task: block.task }, report).catch(messageOf);
    if (mine !== latest || !outcome.isConnected) return;
    if (typeof result === "string") fill(outcome, problem(result));
    else fill(outcome, result.verdict && verdict(Boolean(result.is_met), result.verdict), draw(result.blocks));
    outcome.setAttribute("aria-busy", "false");
  }

  async function submit() {
    remember(changes);
    await run();
    if (block.button) outcome.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @type {(name: string, value: string) => void} */
  const change = (name, value) => {
    changes[name] = value;
    if (!block.button) return void submit();
    // The result on show belongs to the earlier choices.
    latest++;
    fill(outcome);
    outcome.setAttribute("aria-busy", "false");
  };
  const inputs = block.inputs.map((input) => inputOf(input, block.separator, (value) => change(input.name, value)));
  if (!block.button || block.inputs.some(({ name }) => state[name])) run();
  const start = block.button && h("div", {}, button(block.button, submit, { class: "j-button j-primary" }));
  return h("div.j-stack", {}, h("div.j-lab-inputs", {}, inputs), start, outcome);
}

/** A failure is left for the first task to report, since nothing has been asked for yet. */
export function labLoader() {
  const status = h("p.j-note.j-lab-loader", { role: "status" });
  const report = (/** @type {string} */ step) => fill(status, `For the lab: ${step}…`);
  const clear = () => fill(status);
  source.loadLab?.(report).then(clear, clear);
  return status;
}
