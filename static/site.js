// The site's source: it selects among files that Python wrote, or asks Python in a worker. It computes no statistic.

/** @import { Source, State } from "../explorer/web/source.js" */
/** @import { FileHost } from "../explorer/web/upload.js" */
import { needsApp } from "../explorer/web/blocks.js";
import { all, h } from "../explorer/web/dom.js";
import { start } from "../explorer/web/shell.js";
import { uploadForm, uploadSection } from "../explorer/web/upload.js";
import { load } from "./data.js";
import { pythonHost } from "./python.js";

/**
 * @typedef {{ size: number, shards: string[] }} Shards
 * @typedef {{ views: Record<string, string>, traces: Record<string, string> }} Files Keys by page, and by study.
 * @typedef {{ runtime: Py.Runtime | null, upload: Py.FormSettings, studies: Record<string, string> }} OwnFiles
 * @typedef {Pick<Source, "pages" | "plotly" | "appUrl"> & Files & OwnFiles} Config
 */

// The app has more of these than the site. Any other choice that the site lacks does not exist.
const OPEN_ENDED = ["score", "within", "control", "drop", "fallback", "look"];
const PAGES_OF_A_FILE = ["datasets", "confounds", "traces"];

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
  const stored = await load(key);
  // A block that many views share is named by its key.
  const blocks = stored.blocks.map((/** @type {unknown} */ block) => (typeof block === "string" ? load(block) : block));
  const view = structuredClone({ ...stored, blocks: await Promise.all(blocks) });
  const unmet = Object.keys(state).filter((name) => wanted[name] && wanted[name] !== state[name]);
  const choices = unmet.map((name) => `${name} “${wanted[name]}”`).join(", ");
  if (unmet.some((name) => OPEN_ENDED.includes(name)))
    view.blocks.unshift({ type: "needsApp", what: `This is the nearest view. The one with ${choices}` });
  // A group that other views have was carried over from one of them, and gives way in silence.
  else if (unmet.some((name) => name !== "group" || !views.some(([other]) => other.group === wanted.group)))
    view.blocks.unshift({
      type: "text",
      style: "warning",
      text: `There is no ${choices} here, so this is the nearest view.`,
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
 * The same filters and order as `find_traces` in explorer/pages/traces/search.py.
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
  const words = (query.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) {
    const texts = await Promise.all(rows.map((row) => rowOf(index.text, row)));
    rows = rows.filter((_, i) => {
      const text = [texts[i].prompt || texts[i].id, texts[i].answer, texts[i].reference].join("\n").toLowerCase();
      return texts[i].id === query.q?.trim() || words.every((word) => text.includes(word));
    });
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
  const card = await rowOf(cards.shards[Math.floor(row / cards.size)] ? cards : index.cards.dataset, row);
  if (query.score === index.default_score) return card;
  const [values, contexts] = await Promise.all(
    [index.scores, index.contexts].map((by) => load(by[String(query.score)][String(query.partition)])),
  );
  const context = contexts[`${card.dataset}/${card.slice}`] ?? contexts[card.dataset];
  return { ...card, ...context, score: values[row], drivers: [] };
}

/**
 * @param {Config} config
 * @param {FileHost} host
 */
function ownFileForm({ runtime, upload }, host) {
  if (!runtime)
    return uploadSection(
      needsApp({
        type: "needsApp",
        what: "This copy of the site was built without Python for the browser. Auditing your own file",
      }),
    );
  if (location.protocol !== "file:") return uploadForm(upload, host);
  const command = h("span.j-code", {}, "python -m http.server");
  return uploadSection(
    h(
      "p.j-warning",
      {},
      "This page needs to be served: opened from disk, it may not load Python. Run ",
      command,
      " in the site's folder, and open the address that it prints.",
    ),
  );
}

/** @param {Config} config */
export function mount(config) {
  const [top, body] = all(document, "#j-top, #j-body");
  const python = pythonHost(config.runtime, config.studies);
  /** @type {<Reply>(action: string, exported: (files: Files, query: State) => Promise<Reply>) => (query: State) => Promise<Reply>} */
  const either = (action, exported) => (query) =>
    query.study === "upload" && PAGES_OF_A_FILE.includes(query.page ?? "")
      ? python.ask(action, query)
      : exported(config, query);
  const requests = {
    view: either("view", exportedView),
    search: either("search", searchTraces),
    card: either("card", traceOf),
  };
  start({ ...config, ...requests }, top, body);
  body.prepend(ownFileForm(config, python));
}
