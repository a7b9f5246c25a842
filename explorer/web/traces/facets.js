// The facets of Traces, with their counts and error rates, and the chips of the filters that are on.

/** @import { State } from "../source.js" */
/** @import { Table } from "./table.js" */
import { button, h, select } from "../dom.js";
import { state } from "../router.js";
import { formatCount, formatNumber } from "../text.js";
import { BOUNDS, classFilters, OUTCOMES } from "./filters.js";

// A facet lists its commonest classes, and has some more in a menu.
const [MAX_LISTED, MAX_IN_MENU] = [4, 200];

/** @typedef {(changes: State) => Promise<void>} Filter */

/**
 * @param {Py.Facet} facet
 * @param {string[]} labels
 * @param {Int32Array} counts Right, wrong and ungraded rows, for each class in turn.
 * @param {Filter} filter
 */
export function facetPanel({ name, label, param }, labels, counts, filter) {
  const classes = labels
    .map((value, code) => {
      const [right, wrong, ungraded] = counts.subarray(3 * code, 3 * code + 3);
      return { value, n: right + wrong + ungraded, errorRate: wrong / (right + wrong), isOn: value === state[param] };
    })
    .filter(({ n, isOn }) => n > 0 || isOn);
  // Ranges keep their order.
  if (name !== "length" && !name.endsWith(":bins")) classes.sort((a, b) => b.n - a.n);
  const nListed = classes.length > MAX_LISTED + 1 ? MAX_LISTED : classes.length;
  /** @param {number} rate */
  const percent = (rate) => (Number.isNaN(rate) ? "ungraded" : `${Math.round(100 * rate)}% wrong`);
  /** @param {(typeof classes)[number]} item */
  const row = ({ value, n, errorRate, isOn }) =>
    h(
      "button.j-class",
      {
        type: "button",
        title: value,
        "aria-pressed": String(isOn),
        "data-focus": `${param} ${value}`,
        style: { "--share": `${100 * (errorRate || 0)}%` },
        onclick: () => filter({ [param]: isOn ? null : value }),
      },
      h("span", {}, value),
      h("span", {}, formatCount(n)),
      h("span", {}, percent(errorRate)),
    );
  const others = classes.slice(nListed, MAX_IN_MENU).filter(({ isOn }) => !isOn);
  const options = others.map(({ value, n, errorRate }) => [
    value,
    `${value} (${formatCount(n)}, ${percent(errorRate)})`,
  ]);
  const menu = select(param, [["", `${formatCount(others.length)} more…`], ...options], "", (value) =>
    filter({ [param]: value }),
  );
  menu.ariaLabel = `More of ${label}`;
  const shown = classes.filter(({ isOn }, place) => place < nListed || isOn);
  return h(
    "div.j-facet",
    { role: "group", "aria-label": label },
    h("h3", {}, label),
    shown.map(row),
    others.length > 0 && menu,
  );
}

/**
 * Each filter that is on: its words, the changes that remove it, and whether the study can apply it.
 * @type {(block: Py.TraceBrowser, table: Table) => { text: string, undo: State, problem?: string }[]}
 */
export function activeFilters(block, table) {
  const byClass = classFilters(state).map(({ param, name, value }) => {
    const label =
      block.facets.find((facet) => facet.name === name)?.label ?? name.replace(/^fallback:.*/, "the fallback");
    return {
      text: name.startsWith("check:") ? "one group of rows that a check compares" : `${label}: ${value}`,
      undo: param === "column" ? { column: null, value: null } : { [param]: null },
      problem: table.divisions.has(name)
        ? undefined
        : `These traces have no column “${label}”, so its filter is not applied.`,
    };
  });
  const byScore = Object.keys(BOUNDS)
    .filter((name) => state[name])
    .map((name) => ({
      text: `score ${BOUNDS[name].words} ${formatNumber(Number(state[name]), 6)}`,
      undo: { [name]: null },
      problem: Number.isNaN(Number(state[name]))
        ? `“${state[name]}” is not a number, so that bound is not applied.`
        : undefined,
    }));
  return [
    ...byClass,
    ...(state.q ? [{ text: `search: ${state.q}`, undo: { q: null } }] : []),
    ...(OUTCOMES.includes(state.outcome ?? "") ? [{ text: `${state.outcome} answers`, undo: { outcome: null } }] : []),
    ...byScore,
    ...(state.scored ? [{ text: "graded and scored", undo: { scored: null } }] : []),
  ];
}

/** @type {(active: ReturnType<typeof activeFilters>, filter: Filter) => HTMLElement[]} */
export function chips(active, filter) {
  const removals = active.map(({ text, undo }) =>
    button(`${text} ×`, () => filter(undo), {
      class: "j-button j-filter-chip",
      "aria-label": `Remove the filter ${text}`,
    }),
  );
  const clear = () => filter(Object.assign({}, ...active.map(({ undo }) => undo)));
  return active.length > 1 ? [...removals, button("Remove all filters", clear, { class: "j-quiet" })] : removals;
}
