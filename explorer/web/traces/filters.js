// From the URL's filters to the rows that they select, and to every figure that follows them.

/** @import { State } from "../source.js" */
/** @import { Classes, Table } from "./table.js" */
import { curveOf, intervalOf, pairsByClass } from "./statistics.js";

export const OUTCOMES = ["right", "wrong", "ungraded"];
export const LABEL_QUALITY = "label quality";
// The classes that pool unlike rows, within which nothing is held fixed.
const NO_CLASS = ["(rare)", "(blank)"];
const MAX_SPLIT_CURVES = 6;

/** @type {Record<string, { words: string, holds: (score: number, bound: number) => boolean }>} In the score's own units. */
export const BOUNDS = {
  min: { words: "at or above", holds: (score, bound) => score >= bound },
  above: { words: "above", holds: (score, bound) => score > bound },
  max: { words: "at or below", holds: (score, bound) => score <= bound },
  below: { words: "below", holds: (score, bound) => score < bound },
};

/**
 * The URL's filters by class: a facet's, or any other division's that a link names.
 * @param {State} state
 * @returns {{ param: string, name: string, value: string }[]}
 */
export function classFilters(state) {
  const params = Object.keys(state).filter((param) => state[param] && /^(answer$|truth$|by\.)/.test(param));
  const found = params.map((param) => ({ param, name: param.replace(/^by\./, ""), value: String(state[param]) }));
  return state.column ? [...found, { param: "column", name: state.column, value: state.value ?? "" }] : found;
}

/**
 * A phrase in quotes counts as one term. Any other word is taken without the punctuation around it.
 * @param {string} search
 */
function termsOf(search) {
  const parts = [...search.toLowerCase().matchAll(/["“„]([^"“”„]+)["”“]|\S+/g)];
  const terms = parts.map(([word, phrase]) => (phrase ?? word).replace(/^["'“”‘’„,;(]+|["'“”‘’,;:.!?)]+$/g, ""));
  return terms.some(Boolean) ? terms.filter(Boolean) : parts.map(([word]) => word);
}

/**
 * For each row: 0 if it passes every filter, the number from 1 of the one filter that it fails, or 255 for several.
 * @type {(table: Table, filters: { classes: Classes, value: string }[], search: string) => Uint8Array}
 */
function failures({ rows, searchable, ids }, filters, search) {
  const failed = new Uint8Array(rows.length);
  filters.forEach(({ classes: { codes, labels }, value }, place) => {
    const isWanted = Uint8Array.from(labels, (label) => Number(label === value));
    for (let i = 0; i < codes.length; i++) if (!isWanted[codes[i]]) failed[i] = failed[i] ? 255 : place + 1;
  });
  const [terms, id] = [termsOf(search), search.trim().toLowerCase()];
  if (terms.length && searchable && ids)
    for (let i = 0; i < failed.length; i++)
      if (failed[i] < 255 && ids[i] !== id && !terms.every((term) => searchable[i].includes(term))) failed[i] = 255;
  return failed;
}

/**
 * The positions at which `failed` is one of two values.
 * @type {(failed: Uint8Array, allowed: number) => Int32Array}
 */
function passing(failed, allowed) {
  const found = new Int32Array(failed.length);
  let n = 0;
  for (let i = 0; i < failed.length; i++) if (failed[i] === 0 || failed[i] === allowed) found[n++] = i;
  return found.subarray(0, n);
}

/**
 * For each class, its right, wrong and ungraded rows, at 3 × class + outcome.
 * @type {(table: Table, classes: Classes, positions: Int32Array) => Int32Array}
 */
function countByClass({ outcomes }, { codes, labels }, positions) {
  const counts = new Int32Array(3 * labels.length);
  for (let i = 0; i < positions.length; i++) counts[3 * codes[positions[i]] + outcomes[positions[i]]]++;
  return counts;
}

/**
 * The rows that the curve counts. Unreliable labels are never mixed with sound ones.
 * @type {(table: Table, selected: Int32Array) => { chosen: Int32Array, nUnreliable: number }}
 */
function graded({ outcomes, risks, divisions }, selected) {
  const isSound = divisions.get(LABEL_QUALITY)?.codes;
  const [sound, unreliable] = [new Int32Array(selected.length), new Int32Array(selected.length)];
  let [nSound, nUnreliable] = [0, 0];
  for (let i = 0; i < selected.length; i++) {
    const position = selected[i];
    if (outcomes[position] === 2 || risks[position] === -Infinity) continue;
    if (!isSound || isSound[position]) sound[nSound++] = position;
    else unreliable[nUnreliable++] = position;
  }
  return { chosen: nSound ? sound.subarray(0, nSound) : unreliable.subarray(0, nUnreliable), nUnreliable };
}

/**
 * The AUROC over the pairs that share a class, and the curves of the commonest classes.
 * @type {(table: Table, chosen: Int32Array, classes: Classes) => { within: number, nClasses: number, curves: { label: string, curve: import("./statistics.js").Curve }[] }}
 */
function splitBy(table, chosen, { codes, labels }) {
  const { nWrong, nRight, halfWins } = pairsByClass(table, chosen, codes, labels.length);
  const mixed = [...labels.keys()].filter(
    (code) => nWrong[code] * nRight[code] > 0 && !NO_CLASS.includes(labels[code]),
  );
  const nPairs = mixed.reduce((sum, code) => sum + nWrong[code] * nRight[code], 0);
  mixed.sort((a, b) => nWrong[b] + nRight[b] - nWrong[a] - nRight[a]);
  const drawn = mixed.slice(0, MAX_SPLIT_CURVES);
  const members = drawn.map((code) => new Int32Array(nWrong[code] + nRight[code]));
  const [placeOf, filled] = [new Int8Array(labels.length).fill(-1), new Int32Array(drawn.length)];
  drawn.forEach((code, place) => (placeOf[code] = place));
  for (let i = 0; i < chosen.length; i++) {
    const place = placeOf[codes[chosen[i]]];
    if (place >= 0) members[place][filled[place]++] = chosen[i];
  }
  return {
    within: mixed.reduce((sum, code) => sum + halfWins[code], 0) / (2 * nPairs),
    nClasses: mixed.length,
    curves: drawn.map((code, place) => ({ label: labels[code], curve: curveOf(table, members[place]) })),
  };
}

/**
 * For each bin of the histogram, its right and its wrong rows, at 2 × bin + outcome.
 * @type {(table: Table, chosen: Int32Array) => Int32Array}
 */
function countByBin({ outcomes, scale }, chosen) {
  const [counts, { bins }] = [new Int32Array(2 * scale.nBins), scale];
  for (let i = 0; i < chosen.length; i++) counts[2 * bins[chosen[i]] + outcomes[chosen[i]]]++;
  return counts;
}

/**
 * Every figure that follows the filters. Those on the outcome or on a score are left to `listed`.
 * @param {Py.TraceBrowser} block
 * @param {Table} table
 * @param {State} state
 */
export function figuresOf(block, table, state) {
  const filters = classFilters(state).flatMap((filter) => {
    const classes = table.divisions.get(filter.name);
    return classes && !block.score_columns.includes(filter.name) ? [{ ...filter, classes }] : [];
  });
  const failed = failures(table, filters, state.q ?? "");
  const selected = passing(failed, 0);
  // A facet's counts leave out its own filter, so that the reader can see its other classes.
  const facetCounts = block.facets.map(({ name, param }) => {
    const own = filters.findIndex((filter) => filter.param === param) + 1;
    const classes = /** @type {Classes} */ (table.divisions.get(name));
    return countByClass(table, classes, own ? passing(failed, own) : selected);
  });
  const { chosen, nUnreliable } = graded(table, selected);
  const curve = curveOf(table, chosen);
  const splitClasses = state.split ? table.divisions.get(state.split) : undefined;
  return {
    selected,
    chosen,
    nUnreliable,
    facetCounts,
    curve,
    interval: intervalOf(table, chosen, curve, block.widening),
    binCounts: countByBin(table, chosen),
    split: splitClasses && splitBy(table, chosen, splitClasses),
  };
}

/** @typedef {ReturnType<typeof figuresOf>} Figures */

/**
 * The positions of the rows to list, in the order that the reader chose.
 * @type {(block: Py.TraceBrowser, table: Table, figures: Figures, state: State) => Int32Array}
 */
export function listed(block, { rows, risks, outcomes, divisions }, figures, state) {
  /** @type {((position: number) => boolean)[]} */
  const tests = [];
  const outcome = OUTCOMES.indexOf(state.outcome ?? "");
  if (outcome >= 0) tests.push((position) => outcomes[position] === outcome);
  for (const [name, { holds }] of Object.entries(BOUNDS)) {
    const bound = Number(state[name] || NaN);
    if (!Number.isNaN(bound)) tests.push((at) => risks[at] > -Infinity && holds(block.direction * risks[at], bound));
  }
  for (const { name, value } of classFilters(state)) {
    const classes = block.score_columns.includes(name) && divisions.get(name);
    if (classes) tests.push((position) => classes.labels[classes.codes[position]] === value);
  }
  const among = state.scored ? figures.chosen : figures.selected;
  const found = tests.length ? among.filter((position) => tests.every((test) => test(position))) : among;
  if (state.sort === "order") return found.slice().sort((a, b) => rows[a] - rows[b]);
  if (state.sort !== "safest") return found;
  const reversed = found.slice();
  reversed.subarray(0, found.findLastIndex((position) => risks[position] > -Infinity) + 1).reverse();
  return reversed;
}
