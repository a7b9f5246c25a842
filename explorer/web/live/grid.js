// The lens grid: tokens across, layers up. Only the columns in view exist, so its size does not slow it.

import { h } from "../dom.js";
import { visible } from "../text.js";
import { LENS_NAMES, positionIn } from "./panes.js";
import { foldedPositions } from "./turns.js";

const [CELL_WIDTH, CELL_HEIGHT, HEAD_HEIGHT, GUTTER] = [72, 18, 36, 40];
// The tokens with which the Llama, Qwen, Gemma and GPT families end a turn or a text.
const END_MARKER = /^<(\|im_end\||\|eot_id\||\|endoftext\||end_of_turn|turn\||eos|\/s)>$/;

/**
 * A token's full-vocabulary rank if it is pinned, its place in the stored top ten, or null.
 * @param {Py.Run} readout
 * @param {string} kind
 * @param {string} id
 * @param {number} position
 * @param {number} row
 */
export function rankAt(readout, kind, id, position, row) {
  const stored = readout.pins[id]?.ranks[kind]?.[position]?.[row];
  const place = readout.lenses[kind].top_ids[position][row].indexOf(Number(id));
  return stored ?? (place < 0 ? null : place);
}

/**
 * A cell's top ten. The top row is the model's own output, so it keeps its punctuation even with `wordsOnly`.
 * @param {Py.Run} readout
 * @param {string} kind
 * @param {number} position
 * @param {number} row
 * @param {boolean} wordsOnly
 */
export function topWords(readout, kind, position, row, wordsOnly) {
  const lens = readout.lenses[kind];
  const isOutput = row === readout.layers.length - 1;
  const [ids, probs] = wordsOnly && !isOutput ? [lens.word_ids, lens.word_probs] : [lens.top_ids, lens.top_probs];
  return ids[position][row].map((id, i) => ({ id, text: readout.vocab[id], prob: probs[position][row][i] }));
}

/**
 * From 0 (pale) to 1 (strong), where strong always means that the lens is sure.
 * @param {Py.Run} readout
 * @param {string} kind
 * @param {number} position
 * @param {number} row
 * @param {Py.ViewSettings} view
 */
function strengthAt(readout, kind, position, row, { colour, pin }) {
  const scale = Math.log(readout.vocab_size);
  if (colour === "prob") return readout.lenses[kind].top_probs[position][row][0];
  if (colour === "entropy") return 1 - readout.lenses[kind].entropy[position][row] / scale;
  const rank = rankAt(readout, kind, pin, position, row);
  return rank == null ? 0 : 1 - Math.log1p(rank) / scale;
}

/** @param {number} strength */
export const shade = (strength) =>
  `color-mix(in oklab, var(--heat) ${Math.round(100 * Math.max(0, strength) ** 2)}%, var(--paper))`;

/**
 * @param {Py.Run} readout
 * @param {string} kind
 * @param {Py.ViewSettings} view Owned by the explorer, which calls `refresh` after it changes.
 * @param {(position: number, row: number) => void} onselect
 */
export function lensGrid(readout, kind, view, onselect) {
  const rows = readout.layers.length;
  /** @param {number} row */
  const top = (row) => HEAD_HEIGHT + (rows - 1 - row) * CELL_HEIGHT;
  /** @param {number} layer */
  const inBand = (layer) => layer >= readout.band[0] && layer <= readout.band[1];
  const height = `${HEAD_HEIGHT + rows * CELL_HEIGHT}px`;
  /** @type {(layer: number, row: number) => HTMLElement} */
  const layerLabel = (layer, row) =>
    h(
      inBand(layer) ? "div.j-layer.j-in-band" : "div.j-layer",
      { style: { top: `${top(row)}px` } },
      row === rows - 1 ? "out" : String(layer),
    );
  const gutter = h(
    "div.j-gutter",
    { style: { height } },
    h("div.j-layer", { style: { top: "18px" } }, "layer"),
    readout.layers.map(layerLabel),
  );
  const canvas = h("div.j-canvas", { style: { height } }, gutter);
  /** @type {Map<number, HTMLElement>} */
  const drawn = new Map();
  let revealed = -1;
  const [folded, onset] = [foldedPositions(readout, view), readout.n_prompt - 1];
  /** The positions that have a column. The answer's onset always has one, even as part of a folded template. */
  const positions = () => [...readout.tokens.keys()].filter((position) => position === onset || !folded.has(position));
  /** The index of the selected column, or of the next one if the selected position is folded away. */
  const selectedColumn = () => positions().findIndex((position) => position >= positionIn(readout, view));
  /** @param {string} token */
  const label = (token) => (view.words_only ? visible(token.replace(/^ (?=\S)/, "")) : visible(token));

  /** @type {(position: number, index: number) => HTMLElement} */
  function column(position, index) {
    const role = position === onset ? "j-onset" : position > onset ? "j-answered" : "j-asked";
    const cells = readout.layers.map((_, row) => {
      const rank = view.colour === "rank" ? rankAt(readout, kind, view.pin, position, row) : null;
      const { text } = topWords(readout, kind, position, row, view.words_only)[0];
      const word = view.words_only && END_MARKER.test(text) ? "(end)" : label(text);
      const style = { top: `${top(row)}px`, background: shade(strengthAt(readout, kind, position, row, view)) };
      return h(
        "div.j-cell",
        { style, "data-row": row, title: visible(text) },
        h("span", {}, word),
        rank != null && rank < 100 && h("sup", {}, String(rank)),
      );
    });
    const token = readout.tokens[position];
    const heading = position === onset ? "prompt's end" : !view.words_only && String(position);
    const head = h(
      "div.j-token",
      { title: visible(token) },
      folded.has(position) ? [h("small", {}, "about to"), "answer"] : [h("small", {}, heading), label(token)],
    );
    return h(
      `div.j-column.${role}`,
      { "data-position": position, style: { left: `${GUTTER + index * CELL_WIDTH}px` } },
      head,
      cells,
    );
  }

  // While a run streams, there is room for the first tokens of its answer.
  function resize() {
    const nAwaited = readout.stop ? 0 : Math.max(0, readout.n_prompt + 5 - readout.tokens.length);
    canvas.style.width = `${GUTTER + (positions().length + nAwaited) * CELL_WIDTH}px`;
  }

  function paint() {
    const shown = positions();
    resize();
    const first = Math.max(0, Math.floor(scroller.scrollLeft / CELL_WIDTH) - 2);
    const last = Math.min(shown.length - 1, first + Math.ceil(scroller.clientWidth / CELL_WIDTH) + 4);
    for (const [index, node] of drawn) {
      if (index >= first && index <= last) continue;
      node.remove();
      drawn.delete(index);
    }
    for (let index = first; index <= last; index++)
      if (!drawn.has(index)) drawn.set(index, canvas.appendChild(column(shown[index], index)));
    canvas.querySelector(".j-selected")?.classList.remove("j-selected");
    const selected = `[data-position="${positionIn(readout, view)}"] [data-row="${view.row}"]`;
    if (!view.hides_detail) canvas.querySelector(selected)?.classList.add("j-selected");
  }

  function reveal(centre = false) {
    resize();
    revealed = positionIn(readout, view);
    const left = selectedColumn() * CELL_WIDTH;
    const room = scroller.clientWidth - GUTTER - CELL_WIDTH;
    scroller.scrollLeft = centre
      ? left - CELL_WIDTH * Math.round((0.6 * room) / CELL_WIDTH)
      : Math.min(left, Math.max(scroller.scrollLeft, left - room));
    paint();
  }

  /** @param {{ target: Element }} event */
  const onclick = ({ target }) => {
    const [hit, within] = [target.closest(".j-cell"), target.closest(".j-column")];
    if (within)
      onselect(Number(within.getAttribute("data-position")), hit ? Number(hit.getAttribute("data-row")) : view.row);
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const move = {
      ArrowLeft: [-1, 0],
      ArrowRight: [1, 0],
      ArrowUp: [0, 1],
      ArrowDown: [0, -1],
      Home: [-1e9, 0],
      End: [1e9, 0],
    }[event.key];
    if (!move) return;
    event.preventDefault();
    /** @type {(value: number, count: number) => number} */
    const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));
    const shown = positions();
    onselect(shown[clamp(selectedColumn() + move[0], shown.length)], clamp(view.row + move[1], rows));
  };
  const name = `${LENS_NAMES[kind]}: tokens by layers. Use the arrow keys to move.`;
  const scroller = h(
    "div.j-grid",
    { tabindex: 0, role: "application", "aria-label": name, onclick, onkeydown, onscroll: paint },
    canvas,
  );
  let placed = false;
  new ResizeObserver(() => {
    if (placed) paint();
    else reveal(true);
    placed = scroller.clientWidth > 0;
  }).observe(scroller);
  const refresh = () => {
    drawn.forEach((node) => node.remove());
    drawn.clear();
    // While the answer streams in, a selection within it moves on until its column has arrived.
    if (revealed === positionIn(readout, view)) paint();
    else reveal(true);
  };
  return { element: scroller, reveal, refresh };
}
