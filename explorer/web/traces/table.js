// One group of a study's traces, held in the browser and sorted by risk. Its parts are those of pages/traces/parts.py.

/** @import { State } from "../source.js" */
import { source } from "../source.js";

// A host is asked for at most this many parts at a time.
const PARTS_AT_ONCE = 60;
// The histogram's outer bins also hold this share of the scores at each end, so that an outlier cannot squash the rest.
const [N_BINS, TAIL] = [40, 0.005];

/** @typedef {{ codes: Int32Array, labels: string[] }} Classes Each sorted row's class. */

/** @type {{ study: string, parts: Map<string, Promise<any>> }} The parts of the study that was shown last. */
let held = { study: "", parts: new Map() };

/**
 * @param {State} query
 * @param {string[]} names
 */
function loadParts(query, names) {
  const { parts } = held;
  const missing = [...new Set(names)].filter((name) => !parts.has(name));
  for (let start = 0; start < missing.length; start += PARTS_AT_ONCE) {
    const batch = missing.slice(start, start + PARTS_AT_ONCE);
    const loaded = source.parts({ ...query, bulk: batch.join("\n") });
    loaded.catch(() => batch.forEach((name) => parts.delete(name)));
    batch.forEach((name, i) =>
      parts.set(
        name,
        loaded.then((found) => found[i]),
      ),
    );
  }
  return Promise.all(names.map((name) => parts.get(name)));
}

/**
 * The histogram's ends in the score's own units, and each row's bin. They do not move with the filters.
 * @type {(risks: Float64Array, direction: number) => { low: number, high: number, nBins: number, bins: Uint8Array }}
 */
function scaleOf(risks, direction) {
  const finite = risks.filter((risk) => Math.abs(risk) < 1e300);
  const inner = Math.floor(TAIL * finite.length);
  const ends = [finite[inner] ?? 0, finite.at(-1 - inner) ?? 0].map((risk) => direction * risk);
  const margin = (Math.abs(ends[0] - ends[1]) || Math.max(1, Math.abs(ends[0]))) / (2 * N_BINS - 2);
  const [low, high] = [Math.min(...ends) - margin, Math.max(...ends) + margin];
  /** @param {number} risk */
  const binOf = (risk) =>
    Math.max(0, Math.min(N_BINS - 1, Math.floor((N_BINS * (direction * risk - low)) / (high - low))));
  return { low, high, nBins: N_BINS, bins: Uint8Array.from(risks, binOf) };
}

/**
 * @param {Py.TraceBrowser} block
 * @param {string} study
 * @param {string[]} divisions The names of those to load besides the facets.
 */
export async function loadTable(block, study, divisions) {
  // An upload may have been opened again with other columns.
  if (held.study !== study || study === "upload") held = { study, parts: new Map() };
  const query = { page: "traces", study };
  const names = [...new Set([...block.facets.map((facet) => facet.name), ...divisions])];
  const [inGroup, values, outcomes, clusters, ...classes] = await loadParts(query, [
    ...[`rows:${block.group}`, `score:${block.partition}:${block.score}`, "outcomes", "clusters"],
    ...names.map((name) => `division:${name}`),
  ]);
  if (!inGroup || !values) throw new Error("These traces are no longer there. Reload the page.");

  // Rows with no score come last.
  const risk = Float64Array.from(values, (value) => value ?? -Infinity);
  const rows = Int32Array.from(inGroup).sort((a, b) => (risk[a] === risk[b] ? a - b : risk[b] - risk[a]));
  const risks = Float64Array.from(rows, (row) => risk[row]);
  const sortedClusters = rows.map((row) => clusters[row]);
  /** @type {Map<string, Classes>} */
  const byName = new Map();
  names.forEach((name, i) => {
    if (classes[i]) byName.set(name, { codes: rows.map((row) => classes[i].codes[row]), labels: classes[i].labels });
  });

  /** @type {(positions: ArrayLike<number>) => Promise<Py.ListedTrace[]>} */
  async function textsAt(positions) {
    const wanted = Array.from(positions, (position) => rows[position]);
    const numbers = [...new Set(wanted.map((row) => Math.floor(row / block.shard_size)))];
    const loaded = await loadParts(
      query,
      numbers.map((number) => `text:${number}`),
    );
    const shards = new Map(numbers.map((number, i) => [number, loaded[i]]));
    return wanted.map((row) => shards.get(Math.floor(row / block.shard_size))[row % block.shard_size]);
  }

  return {
    /** Each sorted row's place in the study. */
    rows,
    nInStudy: risk.length,
    risks,
    scale: scaleOf(risks, block.direction),
    outcomes: Uint8Array.from(rows, (row) => outcomes[row]),
    clusters: sortedClusters,
    nClusters: sortedClusters.reduce((most, cluster) => Math.max(most, cluster + 1), 0),
    divisions: byName,
    textsAt,
    /** @type {string[] | undefined} Each sorted row's text in lower case, once `loadSearchable` has set it. */
    searchable: undefined,
    /** @type {string[] | undefined} */
    ids: undefined,
  };
}

/** @typedef {Awaited<ReturnType<typeof loadTable>>} Table */

/** @param {Table} table */
export async function loadSearchable(table) {
  if (table.searchable) return;
  const texts = await table.textsAt(table.rows.map((_, position) => position));
  table.searchable ??= texts.map((text) =>
    [text.prompt, text.answer, text.reference, text.columns].join("\n").toLowerCase(),
  );
  table.ids ??= texts.map((text) => text.id.toLowerCase());
}
