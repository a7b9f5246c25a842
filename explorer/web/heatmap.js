// A trace's workspace on its card: layers by tokens, as far as its study recorded them.

import { fill, h, withProgress } from "./dom.js";
import { shade } from "./live/grid.js";
import { LENS_NAMES } from "./live/panes.js";
import { state } from "./router.js";
import { source } from "./source.js";
import { visible } from "./text.js";

// Gemma's, which is the largest among the published studies. It sets the colours if a study does not record its own.
const LARGEST_VOCABULARY = 262_144;

/**
 * What the columns are, in a sentence.
 * @param {Py.Grid} grid
 */
function aboutColumns({ words, positions }) {
  if (words)
    return "Each column is the read that produced its token. A cell has the whole word that the layer leans towards.";
  const read = positions
    ? "This study read only the answer's first, middle and last tokens, each at the position that produced it."
    : "This study read only the position that produced the answer's first token.";
  return `${read} A cell has the lens's entropy, in nats.`;
}

/**
 * @param {Py.Grid} grid
 * @param {Py.MadeWith} made
 */
function heatmap(grid, { band, vocab_size, lens }) {
  const { entropy, words, tokens, positions, logprobs } = grid;
  const scale = Math.log(vocab_size ?? LARGEST_VOCABULARY);
  const layers = [...entropy[0].keys()].reverse();
  /** @param {number} layer */
  function layerName(layer) {
    if (band) return String(Number(band[0]) + layer);
    if (layer === 0) return "first";
    return layer === layers[0] ? "last" : "";
  }
  /** @param {number} column */
  function heading(column) {
    const place = `token ${(positions?.[column] ?? column) + 1}`;
    const token = tokens && visible(String(tokens[column]));
    return h("th", { scope: "col", title: token }, token && !words && h("small", {}, place), token ?? place);
  }
  /** @type {(column: number, layer: number) => HTMLElement} */
  function cell(column, layer) {
    const [nats, word] = [entropy[column][layer], words && visible(String(words[column][layer]).trimStart())];
    const title = [word, `entropy ${nats.toFixed(2)} nats`].filter(Boolean).join(": ");
    return h("td", { title, style: { background: shade(1 - nats / scale) } }, word ?? nats.toFixed(1));
  }
  /** @type {(name: string, cells: HTMLElement[]) => HTMLElement} */
  const row = (name, cells) => h("tr", {}, h("th", { scope: "row" }, name), cells);
  const columns = [...entropy.keys()];
  const surprises = logprobs?.map((logprob) => h("td", {}, Math.abs(logprob).toFixed(2)));
  const table = h(
    "table",
    {},
    h("thead", {}, row("layer", columns.map(heading))),
    h(
      "tbody",
      {},
      layers.map((layer) =>
        row(
          layerName(layer),
          columns.map((column) => cell(column, layer)),
        ),
      ),
    ),
    surprises && h("tfoot", {}, row("surprise", surprises)),
  );
  const title = ["The middle layers", lens && LENS_NAMES[lens]].filter(Boolean).join(" · ");
  const legend = [
    aboutColumns(grid),
    words && "In a small model these words are often noise.",
    "Bluer means surer, which does not show whether the answer is right.",
    surprises && "A token's surprise is minus its log probability.",
  ];
  return [
    h("h3", {}, title),
    h("div.j-heatmap", { tabindex: 0, role: "region", "aria-label": "Heatmap: layers by tokens" }, table),
    h("p.j-note", {}, legend.filter(Boolean).join(" ")),
  ];
}

/**
 * The card's heatmap, whose grid is fetched now. Nothing if its study recorded no read of this trace.
 * @param {Py.Card} card
 */
export function heatmapOf({ grid, profile, made_with }) {
  if (!grid) return profile.length > 1 && h("div", {}, heatmap({ entropy: [profile] }, made_with));
  const slot = h("div");
  const load = async () => {
    const [grids] = await source.parts({ ...state, bulk: grid.part });
    fill(slot, heatmap(grids[grid.index], made_with));
  };
  withProgress(slot, "Loading the heatmap", load, "The heatmap could not be shown: ");
  return slot;
}
