// The fields in which a visitor says which column of their file plays which role.

import { button, field, h, select } from "./dom.js";

/**
 * @typedef {Py.FileForm["chosen"]} Chosen
 * @typedef {(changes: Chosen) => void} Choose
 */

const LABELS = {
  label: "Label column",
  answer: "The model's answer",
  truth: "The right answer",
  slice: "Task or kind of question",
  controls: "Also hold fixed",
  by: "Group results by",
  cluster: "Rows are not independent if equal in",
  question: "Rows answer the same question if equal in",
};
const DIRECTIONS = [
  ["scores", "Higher is likelier wrong"],
  ["confidences", "Higher is likelier right"],
  ["probabilities", "The chance of being right"],
];

/** @type {(chosen: Chosen, name: string) => string | undefined} The part that has this score, if it is ticked. */
export const directionOf = (chosen, name) => DIRECTIONS.find(([part]) => chosen[part]?.includes(name))?.[0];

/**
 * The choices that give these scores a direction, or with none untick them.
 * @type {(chosen: Chosen, names: string[], direction?: string) => Chosen}
 */
export const withDirection = (chosen, names, direction) =>
  Object.fromEntries(
    DIRECTIONS.map(([part]) => {
      const others = (chosen[part] ?? []).filter((name) => !names.includes(name));
      return [part, part === direction ? [...others, ...names] : others];
    }),
  );

/** @type {(label: string, key: string, checked: boolean, ontick: (checked: boolean) => void, type?: string) => HTMLElement} */
const tickBox = (label, key, checked, ontick, type = "checkbox") =>
  h(
    "label.j-check",
    {},
    h("input", { type, checked, "data-focus": key, onchange: (event) => ontick(event.target.checked) }),
    h("span", {}, label),
  );

/** @type {(legend: string, ...parts: import("./dom.js").Child[]) => HTMLElement} */
const group = (legend, ...parts) => h("fieldset", {}, h("legend", {}, legend), parts);

/** @type {(names: string[], name: string, isWanted: boolean) => string[]} */
const toggled = (names, name, isWanted) => [...names.filter((other) => other !== name), ...(isWanted ? [name] : [])];

/**
 * One file's numeric columns, each with a tick and a direction.
 * @param {string} legend
 * @param {string[]} names
 * @param {string[]} likely Those that “Tick all” ticks.
 * @param {Chosen} chosen
 * @param {Choose} choose
 */
function scoreList(legend, names, likely, chosen, choose) {
  const ticked = names.filter((name) => directionOf(chosen, name));
  // A newly ticked score starts as the last one is. A probability is never assumed.
  const usual = (directionOf(chosen, ticked.at(-1) ?? "") ?? "scores") === "scores" ? "scores" : "confidences";
  /** @type {(some: string[], direction?: string) => void} */
  const direct = (some, direction) => choose(withDirection(chosen, some, direction));
  /** @param {string} name */
  const row = (name) => {
    const direction = directionOf(chosen, name);
    const menu = direction && select(`direction of ${name}`, DIRECTIONS, direction, (to) => direct([name], to));
    if (menu) menu.ariaLabel = `Direction of ${name}`;
    const box = tickBox(name, `score ${name}`, Boolean(direction), (on) => direct([name], on ? usual : undefined));
    return h("div.j-score", {}, box, menu);
  };
  const unticked = names.filter((name) => likely.includes(name) && !ticked.includes(name));
  const forAll = select(`all ${legend}`, [["", "Set for all ticked…"], ...DIRECTIONS], "", (to) => direct(ticked, to));
  forAll.ariaLabel = "Direction of all ticked scores";
  const tools = [
    unticked.length > 0
      ? button("Tick all", () => direct(unticked, usual), { "data-focus": `tick ${legend}` })
      : button("Untick all", () => direct(names), { "data-focus": `tick ${legend}` }),
    ticked.length > 1 && forAll,
  ];
  const list = h("div.j-scores", {}, names.map(row));
  return names.length > 0 && group(legend, names.length > 1 && h("div.j-buttons", {}, tools), list);
}

/** @type {(chosen: Chosen, name: string) => boolean} */
function hasOtherRole(chosen, name) {
  const inRule = (chosen.rule?.[0] ?? "").split(/[<>!=]+| in /).some((side) => side.trim() === name);
  return inRule || Object.keys(LABELS).some((part) => chosen[part]?.includes(name));
}

/** @type {(chosen: Chosen, oninput: (event: { target: HTMLInputElement }) => void) => HTMLElement} */
const ruleInput = (chosen, oninput) =>
  h("input", { type: "text", value: chosen.rule?.[0], "data-focus": "rule", spellcheck: "false", oninput });

/**
 * For a log that is graded on a scale of its own: a tick for each grade, or else a rule.
 * @param {Py.GradeQuestion} question
 * @param {Chosen} chosen
 * @param {Choose} choose
 * @param {Choose} type
 */
export function gradeFields({ text, scale, example }, chosen, choose, type) {
  const right = chosen.grades ?? [];
  const ticks = scale.map((grade) =>
    tickBox(grade, `grade ${grade}`, right.includes(grade), (on) => choose({ grades: toggled(right, grade, on) })),
  );
  const rule = ruleInput(chosen, ({ target }) => type({ rule: [target.value] }));
  return [
    h("p.j-prose", {}, text),
    scale.length > 0
      ? group("Grades that mean a right answer", ticks)
      : h("div.j-parts", {}, field(`A right answer has, for example, ${example}`, rule)),
  ];
}

/**
 * @param {Py.FileColumns[]} files
 * @param {Chosen} chosen
 * @param {Choose} choose Records a change and draws the fields again.
 * @param {Choose} type Records a change that the field already shows.
 */
export function columnFields(files, chosen, choose, type) {
  const [first, second] = files;
  const options = [...new Set(files.flatMap((file) => file.columns))].map((name) => [name, name]);
  /** @param {keyof typeof LABELS} part */
  const one = (part) => {
    /** @param {string} name A label column takes the place of a rule. */
    const pick = (name) => choose({ [part]: name ? [name] : [], ...(part === "label" && { rule: [] }) });
    return field(LABELS[part], select(part, [["", "(none)"], ...options], chosen[part]?.[0] ?? "", pick));
  };
  /** @param {keyof typeof LABELS} part */
  const several = (part) => {
    const names = chosen[part] ?? [];
    const others = options.filter(([name]) => !names.includes(name));
    const menu = select(part, [["", "Add a column…"], ...others], "", (name) => choose({ [part]: [...names, name] }));
    /** @param {string} name */
    const chip = (name) =>
      button(`${name} ×`, () => choose({ [part]: toggled(names, name, false) }), { "aria-label": `Remove ${name}` });
    return h(
      "div.j-several",
      {},
      field(LABELS[part], menu),
      names.length > 0 && h("div.j-buttons", {}, names.map(chip)),
    );
  };

  const labelField = one("label");
  /** @param {{ target: HTMLInputElement }} event */
  const oninput = ({ target }) => {
    type({ rule: [target.value], label: [] });
    labelField.querySelectorAll("select").forEach((menu) => (menu.value = ""));
  };
  /** @type {(value: string, label: string) => HTMLElement} */
  const meaning = (value, label) =>
    tickBox(label, value, chosen.meaning?.[0] === value, () => choose({ meaning: [value] }), "radio");
  /** @param {string} name */
  const key = (name) =>
    tickBox(name, `on ${name}`, Boolean(chosen.on?.includes(name)), (on) =>
      choose({ on: toggled(chosen.on ?? [], name, on) }),
    );
  // With no column in common, one of the second file's is matched with the first one's ids.
  const shared = second?.columns.filter((name) => first.columns.includes(name));
  /** @param {Py.FileColumns} file */
  const scores = (file) => {
    const taken = [...(chosen.label ?? []), ...(chosen.on ?? []), ...(file === second ? first.numbers : [])];
    const names = file.numbers.filter((name) => !taken.includes(name) || (file === first && directionOf(chosen, name)));
    const likely = file.likely_scores.filter((name) => !hasOtherRole(chosen, name));
    return scoreList(second ? `Scores in ${file.name}` : "Scores", names, likely, chosen, choose);
  };
  return [
    second && group("Match the two files' rows on", (shared.length ? shared : second.columns).map(key)),
    h(
      "div.j-parts",
      {},
      labelField,
      field("Or a rule, such as Factuality<1 or said!=gold", ruleInput(chosen, oninput)),
      group(
        "When that is 1, true or yes, the row is",
        meaning("wrong", "a wrong answer"),
        meaning("correct", "a right answer"),
      ),
    ),
    files.map(scores),
    tickBox(
      "No score was trained on these rows, not even out of fold. This narrows the intervals",
      "untrained",
      Boolean(chosen.untrained?.length),
      (on) => choose({ untrained: on ? ["yes"] : [] }),
    ),
    h("p.j-note", {}, "The rest is optional. The more columns you name, the more shortcuts the audit can rule out."),
    h(
      "div.j-parts",
      {},
      one("answer"),
      one("truth"),
      several("slice"),
      several("controls"),
      one("by"),
      one("cluster"),
      one("question"),
    ),
  ];
}
