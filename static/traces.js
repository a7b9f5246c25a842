// A published study's traces, from the files of traces.py.

/** @import { State } from "../explorer/web/source.js" */
import { load } from "./data.js";

/**
 * @param {string} key Of the study's index.
 * @param {State} query
 */
export async function partsOf(key, query) {
  const index = await load(key);
  /** @param {string} name */
  const part = async (name) => {
    const keys = name.startsWith("division:check:") ? await load(index.checks) : index.parts;
    return Object.hasOwn(keys, name) ? load(keys[name]) : null;
  };
  return Promise.all(String(query.bulk).split("\n").map(part));
}

/** @type {(index: Record<string, any>, query: State) => Promise<(number | null)[]>} */
const valuesOf = (index, query) => load(index.parts[`score:${query.partition}:${query.score}`]);

/**
 * @param {string} key
 * @param {State} query
 * @returns {Promise<Py.Card>}
 */
export async function cardOf(key, query) {
  const index = await load(key);
  const row = (await load(index.ids)).indexOf(query.trace);
  if (row < 0) throw new Error(`This study has no trace “${query.trace}”.`);
  const shard = Math.floor(row / index.card_shard);
  const card = (await load(index.cards[String(query.partition)][shard] ?? index.cards.dataset[shard]))[
    row % index.card_shard
  ];
  if (query.score === index.default_score) return card;
  const [values, contexts] = await Promise.all([
    valuesOf(index, query),
    load(index.contexts[String(query.score)][String(query.partition)]),
  ]);
  const [context, value] = [contexts[`${card.dataset}/${card.slice}`] ?? contexts[card.dataset], values[row]];
  return { ...card, ...context, score: value == null ? null : context.direction * value + 0, drivers: [] };
}

/**
 * What Python needs to audit some of the study's rows.
 * @param {string} key
 * @param {State} query
 */
export async function toAudit(key, query) {
  const index = await load(key);
  const [audited, values] = await Promise.all([load(index.audited), valuesOf(index, query)]);
  return { audited, values };
}
