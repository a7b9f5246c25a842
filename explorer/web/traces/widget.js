// Traces as linked views. The URL holds every filter, and each change redraws what follows from it.

/** @import { BlockOf } from "../draw.js" */
/** @import { State } from "../source.js" */
/** @import { Table } from "./table.js" */
import { discardCharts } from "../charts.js";
import { confusionTable, outcomeSentence } from "../confusion.js";
import { button, field, fill, h, keepingFocus, messageOf, problem, progress, select, withProgress } from "../dom.js";
import { draw } from "../draw.js";
import { go, remember, state, withoutScoreUnits } from "../router.js";
import { source } from "../source.js";
import { formatNumber } from "../text.js";
import { activeFilters, chips, facetPanel } from "./facets.js";
import { BOUNDS, classFilters, figuresOf, LABEL_QUALITY, listed, OUTCOMES } from "./filters.js";
import { traceList } from "./list.js";
import { histograms, rocCurve } from "./pictures.js";
import { pointAt } from "./statistics.js";
import { curveKey, headline, remarks } from "./summary.js";
import { loadSearchable, loadTable } from "./table.js";

const DEFAULT_BUDGET = 20;
// The text of a larger group is loaded only once the reader searches it.
const MAX_ROWS_PRELOADED = 60_000;
const NO_BOUNDS = Object.fromEntries(Object.keys(BOUNDS).map((name) => [name, null]));

/** @param {BlockOf<"traces">} block */
export function traces(block) {
  const element = h("div.j-stack.j-linked", {}, progress("Loading the traces"));
  const named = [LABEL_QUALITY, ...classFilters(state).map(({ name }) => name), ...(state.split ? [state.split] : [])];
  loadTable(block, String(state.study), named).then(
    (table) => element.isConnected && mount(element, block, table),
    (error) =>
      fill(
        element,
        problem(messageOf(error)),
        h(
          "div",
          {},
          button("Try again", () => go({ ...state }, { stay: true })),
        ),
      ),
  );
  return element;
}

/**
 * One bit for each row of the study, in base64.
 * @type {(table: Table, positions: Int32Array) => string}
 */
function asBits({ rows, nInStudy }, positions) {
  const bytes = new Uint8Array(Math.ceil(nInStudy / 8));
  for (const position of positions) bytes[rows[position] >> 3] |= 1 << (rows[position] & 7);
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * @param {HTMLElement} element
 * @param {Py.TraceBrowser} block
 * @param {Table} table
 */
function mount(element, block, table) {
  const [finding, note, key] = [h("p.j-finding", { role: "status" }), h("p.j-note"), h("div.j-key")];
  const [problems, chipRow, facets] = [h("div.j-stack"), h("div.j-buttons"), h("div.j-facets")];
  const [outcome, counts, audit] = [h("p"), h("div"), h("div.j-stack.j-audit")];
  let figures = figuresOf(block, table, state);
  /** @type {number | undefined} The threshold while it is being dragged. */
  let dragged;

  /** The threshold is the reader's, or else the one that flags the budget's share of the answers. */
  function drawn() {
    const { chosen, curve } = figures;
    const share = Math.min(100, Number(state.budget) || DEFAULT_BUDGET) / 100;
    const atBudget = block.direction * table.risks[chosen[Math.max(0, Math.round(share * chosen.length) - 1)]];
    const cut = [dragged, Number(state.cut || NaN), atBudget, table.scale.low].find(Number.isFinite) ?? 0;
    /** @type {[number, number]} */
    const range = [Number(state.min ?? state.above ?? -Infinity), Number(state.max ?? state.below ?? Infinity)];
    return { figures, cut, range, point: pointAt(curve, block.direction * cut) };
  }

  /** @type {import("./pictures.js").Handlers} */
  const handlers = {
    oncut(cut, isFinal) {
      dragged = isFinal ? undefined : cut;
      if (isFinal) remember({ cut: String(cut) });
      showThreshold();
    },
    onpoint: (point, isFinal) => handlers.oncut(block.direction * figures.curve.cuts[point], isFinal),
    onrange: (low, high) =>
      filter({ ...NO_BOUNDS, min: low > -Infinity ? String(low) : null, below: high < Infinity ? String(high) : null }),
  };
  const pictures = [histograms(block, table.scale, drawn, handlers), rocCurve(drawn, handlers)];
  const list = traceList(block, table, filter);

  /** @type {HTMLInputElement} */
  const slider = h("input", {
    type: "range",
    min: 1,
    max: 100,
    "aria-label": "Share of answers flagged",
    oninput() {
      remember({ cut: null, budget: slider.value });
      showThreshold();
    },
  });

  function showThreshold() {
    pictures.forEach(({ redraw }) => redraw());
    const { cut, point } = drawn();
    const { nWrong, nRight, caught, alarms, auroc } = figures.curve;
    const found = { nWrong, nRight, nCaught: caught[point] ?? 0, nAlarms: alarms[point] ?? 0 };
    if (document.activeElement !== slider)
      slider.valueAsNumber = Math.round((100 * (found.nCaught + found.nAlarms)) / (nWrong + nRight || 1));
    threshold.hidden = Number.isNaN(auroc);
    if (threshold.hidden) return;
    const sides = block.direction > 0 ? ["min", "below"] : ["max", "above"];
    fill(outcome, `Flag scores ${BOUNDS[sides[0]].words} ${formatNumber(cut)}. `, outcomeSentence(found));
    /** @type {Parameters<typeof confusionTable>[1]} */
    const link = (text, outcome, isFlagged) => {
      const ofScores = state.column && block.score_columns.includes(state.column) ? { column: null, value: null } : {};
      const changes = { ...NO_BOUNDS, ...ofScores, outcome, scored: "1", [sides[isFlagged ? 0 : 1]]: String(cut) };
      const name = `${text} ${outcome} answers ${isFlagged ? "flagged" : "kept"}`;
      return button(text, () => filter(changes), {
        class: "j-quiet",
        "aria-label": name,
        "data-focus": `${outcome} ${isFlagged}`,
      });
    };
    keepingFocus(() => fill(counts, confusionTable(found, link)));
  }

  async function auditSelection() {
    const query = {
      ...state,
      partition: block.partition,
      widening: String(block.widening),
      bulk: asBits(table, figures.chosen),
    };
    const blocks = await withProgress(audit, "Auditing", (report) => source.audit(query, report));
    if (blocks) fill(audit, draw(blocks));
  }

  /** @param {State} changes */
  function filter(changes) {
    remember({ p: null, trace: null, preset: null, ...changes });
    return update();
  }

  async function update() {
    if (state.q && !table.searchable) {
      fill(problems, progress("Loading the text to search"));
      const failure = await loadSearchable(table).catch(messageOf);
      if (failure) return fill(problems, problem(failure));
    }
    const [started, before] = [performance.now(), figures];
    figures = figuresOf(block, table, state);
    performance.measure("traces figures", { start: started });
    // An audit stays for as long as it is of the rows in the pictures.
    if (before.chosen.length !== figures.chosen.length || before.chosen.some((row, i) => row !== figures.chosen[i])) {
      discardCharts(audit);
      fill(audit);
    }

    const active = activeFilters(block, table);
    const split = block.facets.find(({ name }) => name === state.split);
    const unmet = active.flatMap((one) => one.problem ?? []);
    if (state.split && !table.divisions.has(state.split))
      unmet.push(`These traces have no column “${state.split}” to split by.`);
    const ignores =
      ["outcome", ...Object.keys(BOUNDS)].some((name) => state[name]) ||
      block.score_columns.includes(state.column ?? "");
    fill(problems, unmet.map(problem));
    fill(finding, headline(figures, (split?.label ?? state.split ?? "").replace(/ \(.*/, "")));
    fill(note, remarks(figures, ignores), " ", block.presets.find(([name]) => name === state.preset)?.[2]);
    fill(key, curveKey(figures));
    keepingFocus(() => {
      fill(chipRow, chips(active, filter));
      const panels = block.facets.map((facet, i) =>
        facetPanel(facet, table.divisions.get(facet.name)?.labels ?? [], figures.facetCounts[i], filter),
      );
      fill(facets, panels);
    });
    for (const input of inputs) if (input !== document.activeElement) input.value = state[input.name] ?? "";
    showThreshold();
    await list.show(listed(block, table, figures, state));
  }

  /** @type {(HTMLInputElement | HTMLSelectElement)[]} Each shows the URL's parameter of its own name. */
  const inputs = [];
  let typing = 0;
  /** @type {(label: string, name: string, type: string) => HTMLElement} */
  const typed = (label, name, type) => {
    const oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(() => input.isConnected && filter({ [name]: input.value }), 120);
    };
    const input = h("input", { name, type, step: type === "number" && "any", oninput });
    inputs.push(input);
    return field(label, input);
  };
  /** @type {(label: string, name: string, options: string[][]) => HTMLElement} */
  const menu = (label, name, options) => {
    inputs.push(select(name, options, "", (value) => filter({ [name]: value })));
    return field(label, inputs.at(-1));
  };
  /** @param {string} word */
  const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
  const preset = (/** @type {(typeof block.presets)[number]} */ [name, wanted]) =>
    button(name, () => go({ ...withoutScoreUnits(state), trace: null, preset: name, ...wanted }, { stay: true }), {
      "data-focus": name,
    });

  const threshold = h(
    "div.j-threshold",
    {},
    h("div", {}, outcome, slider),
    counts,
    button("Audit this selection", auditSelection, { class: "j-button j-primary" }),
  );
  const splits = [["", "Nothing"], ...block.facets.map(({ name, label }) => [name, label])];
  const listControls = [
    menu("Outcome", "outcome", [["", "Any"], ...OUTCOMES.map((name) => [name, capitalised(name)])]),
    menu("Order", "sort", [
      ["", "Riskiest first"],
      ["safest", "Safest first"],
      ["order", "As recorded"],
    ]),
    typed("Score at least", "min", "number"),
    typed("Score below", "below", "number"),
    block.presets.map(preset),
  ];
  const sidebar = h("details.j-sidebar", { open: innerWidth > 900 }, h("summary", {}, "Filter by"), facets);
  fill(
    element,
    h(
      "div.j-controls.j-filters",
      {},
      typed("Search", "q", "search"),
      block.facets.length > 0 && menu("Split by", "split", splits),
    ),
    problems,
    h(
      "div.j-linked-grid",
      {},
      h(
        "div.j-stack",
        {},
        finding,
        chipRow,
        h(
          "div.j-pictures",
          {},
          pictures.map(({ svg }) => svg),
        ),
        key,
        threshold,
        note,
        audit,
      ),
      block.facets.length > 0 && sidebar,
      h("div.j-stack", {}, h("div.j-controls.j-list-controls", {}, listControls), list.elements),
    ),
  );
  update().then(async () => {
    await list.showCard();
    // With all the text at hand, no later filter waits for anything.
    if (table.rows.length <= MAX_ROWS_PRELOADED) loadSearchable(table).catch(() => {});
  });
}
