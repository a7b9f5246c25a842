// The site's source: it selects among files that Python wrote, and computes no statistic.

/** @import { Source, State } from "../explorer/web/source.js" */
import { all } from "../explorer/web/dom.js";
import { start } from "../explorer/web/shell.js";
import { load } from "./data.js";

/**
 * @typedef {{ size: number, shards: string[] }} Shards
 * @typedef {{ views: Record<string, string>, traces: Record<string, string> }} Files Keys by page, and by study.
 */

/**
 * The first view that agrees with most of what was asked, earlier choices counting for more. Defaults come first.
 * @param {Files} files
 * @param {State} wanted
 * @returns {Promise<Py.View>}
 */
async function exportedView(files, wanted) {
  /** @type {[Py.View["state"], string][]} */
  const views = await load(files.views[String(wanted.page)]);
  /** @param {(typeof views)[number]} view */
  const fit = ([state]) =>
    Object.keys(state).reduce((sum, name, i) => sum + (wanted[name] && wanted[name] === state[name] ? 2 ** -i : 0), 0);
  const [state, key] = views.reduce((best, view) => (fit(view) > fit(best) ? view : best));
  const view = structuredClone(await load(key));
  const unmet = Object.keys(state).filter((name) => wanted[name] && wanted[name] !== state[name]);
  if (unmet.length)
    view.blocks.unshift({
      type: "needsApp",
      what: `That choice (${unmet.map((name) => `${name}: ${wanted[name]}`).join(", ")}) is not on this site, so this is the nearest view. It`,
    });
  return view;
}

/**
 * @param {Shards} shards
 * @param {number} row
 */
async function rowOf({ size, shards }, row) {
  return (await load(shards[Math.floor(row / size)]))[row % size];
}

/**
 * The same filters and order as `find_traces` in explorer/experiments/search.py.
 * @param {Record<string, any>} index As static/traces.py writes it.
 * @param {number[]} values The score of each row, or null.
 * @param {State} query
 */
async function findTraces(index, values, query) {
  /** @type {((row: number) => boolean)[]} */
  const tests = [];
  /** @type {(key: string | false, label: unknown) => Promise<void>} */
  const within = async (key, label) => {
    if (!key) throw new Error("This site has no such column. The app can filter by any.");
    const { codes, labels } = await load(key);
    tests.push((row) => labels[codes[row]] === label);
  };
  if (["wrong", "right", "ungraded"].includes(query.outcome ?? ""))
    tests.push((row) => index.outcomes[row] === query.outcome?.[0]);
  if (query.scored) tests.push((row) => values[row] != null && index.outcomes[row] !== "u");
  if (query.min) tests.push((row) => values[row] != null && values[row] >= Number(query.min));
  if (query.below) tests.push((row) => values[row] != null && values[row] < Number(query.below));
  if (query.answer) await within(index.answer, query.answer);
  if (query.truth) await within(index.truth, query.truth);
  if (query.column)
    await within(Object.hasOwn(index.columns, query.column) && index.columns[query.column], query.value);
  /** @type {number[]} */
  let rows = await load(index.groups[String(query.group)]);
  rows = rows.filter((row) => tests.every((test) => test(row)));
  const needle = (query.q ?? "").trim().toLowerCase();
  if (needle) {
    const texts = await Promise.all(rows.map((row) => rowOf(index.text, row)));
    rows = rows.filter((_, i) =>
      [texts[i].id, texts[i].prompt, texts[i].answer, texts[i].reference].join("\n").toLowerCase().includes(needle),
    );
  }
  const sign = query.sort === "safest" ? 1 : -1;
  /** @type {(a: number, b: number) => number} */
  const compare = (a, b) => Number(values[a] == null) - Number(values[b] == null) || sign * (values[a] - values[b]);
  return query.sort === "order" ? rows : rows.sort(compare);
}

/**
 * @param {Files} files
 * @param {State} query
 */
async function searchTraces(files, query) {
  const index = await load(files.traces[String(query.study)]);
  const values = await load(index.scores[String(query.score)][String(query.partition)]);
  const [found, size] = [await findTraces(index, values, query), Number(query.page_size)];
  const page = Math.max(1, Math.min(parseInt(query.p ?? "") || 1, Math.ceil(found.length / size)));
  const shown = query.p === "all" ? found : found.slice((page - 1) * size, page * size);
  const rows = await Promise.all(shown.map(async (row) => ({ ...(await rowOf(index.text, row)), score: values[row] })));
  return { total: found.length, page, rows };
}

/**
 * @param {Files} files
 * @param {State} query
 */
async function traceOf(files, query) {
  const index = await load(files.traces[String(query.study)]);
  const row = (await load(index.ids)).indexOf(query.trace);
  if (row < 0) throw new Error(`This study has no trace “${query.trace}”.`);
  const cards = index.cards[String(query.partition)];
  return rowOf(cards.shards[Math.floor(row / cards.size)] ? cards : index.cards.dataset, row);
}

/** @param {Pick<Source, "pages" | "plotly" | "appUrl"> & Files} config */
export function mount(config) {
  const [top, body] = all(document, "#j-top, #j-body");
  /** @type {Source} */
  const source = {
    ...config,
    view: (wanted) => exportedView(config, wanted),
    search: (query) => searchTraces(config, query),
    card: (query) => traceOf(config, query),
  };
  start(source, top, body);
}
