// The selected cell: its top ten, and its position through the layers.

/** @import { Pane } from "./panes.js" */
import { h } from "../dom.js";
import { formatCount, visible } from "../text.js";
import { rankAt, topWords } from "./grid.js";
import { LENS_NAMES, lensIn, positionIn } from "./panes.js";

const COLOURS = ["workspace", "logprob", "combined", "rival-1", "rival-2", "rival-3", "wrong", "muted"];

/**
 * @param {Py.Readout} readout
 * @param {string} id A pinned token.
 */
export const pinColour = (readout, id) => `var(--${COLOURS[Object.keys(readout.pins).indexOf(id) % COLOURS.length]})`;

/**
 * @param {Pane} pane
 * @param {string} kind
 * @param {Py.ViewSettings} view
 * @param {(id: number, text: string) => void} onpick
 */
export function topTen({ run, name }, kind, view, onpick) {
  const position = positionIn(run, view);
  /** @param {ReturnType<typeof topWords>[number]} word */
  const item = ({ id, text, prob }) => {
    const attributes = { type: "button", "data-focus": `top ${id}`, onclick: () => onpick(id, text) };
    const bar = h("i", { style: { width: `${100 * prob}%` } });
    const share = h("span.j-muted", {}, `${(100 * prob).toFixed(1)}%`);
    return h("li", {}, h("button", attributes, bar, h("span", {}, visible(text)), share));
  };
  const place = [`after “${visible(run.tokens[position])}”`, position === run.n_prompt - 1 && "about to answer"];
  const title = [name, LENS_NAMES[kind], `layer ${run.layers[view.row]}`, ...place].filter(Boolean).join(", ");
  return [
    h("h3", { "aria-live": "polite" }, title),
    h("ol.j-top", {}, topWords(run, kind, position, view.row, view.words_only).map(item)),
    h("p.j-note", {}, "Select one to pin it."),
  ];
}

/**
 * Each pinned word's rank by layer at the selected position, on a log scale with rank 0 at the top.
 * @param {Py.Readout} readout
 * @param {Pane} pane
 * @param {Py.ViewSettings} view
 */
export function rankChart(readout, { run, name }, view) {
  const [kind, position, last] = [lensIn(run, view), positionIn(run, view), run.layers[run.layers.length - 1]];
  /** @param {number} layer */
  const x = (layer) => 40 + (244 * Math.min(layer, last)) / last;
  /** @param {number} rank */
  const y = (rank) => 7 + (84 * Math.log1p(rank)) / Math.log(run.vocab_size);
  /** @type {(left: number, top: number, text: string, anchor: string) => HTMLElement} */
  const label = (left, top, text, anchor) => h("svg:text", { x: left, y: top, "text-anchor": anchor }, text);
  /** @param {string} id */
  const line = (id) => {
    const ranks = run.layers.map((_, row) => rankAt(run, kind, id, position, row));
    // Where a rank is not known the line breaks, and a lone rank shows as a dot.
    const steps = ranks.map((rank, row) =>
      rank == null ? "" : `${ranks[row - 1] == null ? "M" : "L"}${x(run.layers[row])} ${y(rank)}h0`,
    );
    const style = { stroke: pinColour(readout, id), "stroke-width": id === view.pin ? "2.6" : "1.4" };
    return h("svg:path", { d: steps.join(""), style }, h("svg:title", {}, visible(run.pins[id]?.text)));
  };
  const title = `${name ? `${name}: pins'` : "Pins'"} rank by layer`;
  const drawing = h(
    "svg:svg.j-profile.j-ranks",
    { viewBox: "0 0 290 108", role: "img", "aria-label": title },
    h("svg:rect", { x: x(run.band[0]), width: x(run.band[1]) - x(run.band[0]), y: 2, height: 91 }),
    [0, 10, 100, 1000, 10000]
      .filter((rank) => rank < run.vocab_size)
      .map((rank) => [
        h("svg:line", { x1: 40, x2: 284, y1: y(rank), y2: y(rank) }),
        label(36, y(rank) + 3, formatCount(rank), "end"),
      ]),
    label(40, 105, "layer 0", "start"),
    label(x((run.band[0] + run.band[1]) / 2), 105, "the band", "middle"),
    label(284, 105, "output", "end"),
    Object.keys(readout.pins).map(line),
  );
  return h("div", {}, h("h3", {}, title), drawing);
}

/**
 * The chart's numbers.
 * @param {Py.Run} run
 * @param {string} kind
 * @param {Py.ViewSettings} view
 */
export function layerTable(run, kind, view) {
  const position = positionIn(run, view);
  /** @type {(layer: number, row: number) => HTMLElement} */
  const layerRow = (layer, row) => {
    const rank = rankAt(run, kind, view.pin, position, row);
    const cells = [
      visible(topWords(run, kind, position, row, view.words_only)[0].text),
      run.lenses[kind].entropy[position][row].toFixed(2),
      rank == null ? "≥ 10" : formatCount(rank),
    ].map((text) => h("td", {}, text));
    return h(row === view.row ? "tr.j-current" : "tr", {}, h("th", { scope: "row" }, String(layer)), cells);
  };
  const header = ["Layer", "Top word", "Entropy", `Rank of ${visible(run.pins[view.pin]?.text)}`];
  const head = header.map((name) => h("th", { scope: "col" }, name));
  return h(
    "table.j-compact",
    {},
    h("thead", {}, h("tr", {}, head)),
    h("tbody", {}, run.layers.map(layerRow).reverse()),
  );
}
