// The lens grid: tokens across, layers up. Only the columns in view exist, so its size does not slow it.

import { h } from "../dom.js";
import { visible } from "../text.js";
import { positionIn } from "./panes.js";

const [CELL_WIDTH, CELL_HEIGHT, HEAD_HEIGHT, GUTTER] = [72, 18, 36, 40];
/** @type {Record<string, string>} */
export const LENS_NAMES = { jacobian: "Jacobian lens", logit: "Logit lens" };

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
 * @param {Py.Run} readout
 * @param {string} kind
 * @param {number} position
 * @param {number} row
 * @param {boolean} wordsOnly
 */
export function topWords(readout, kind, position, row, wordsOnly) {
  const lens = readout.lenses[kind];
  const [ids, probs] = wordsOnly ? [lens.word_ids, lens.word_probs] : [lens.top_ids, lens.top_probs];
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
const shade = (strength) =>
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

  /** @param {number} position */
  function column(position) {
    const role =
      position === readout.n_prompt - 1 ? "j-onset" : position >= readout.n_prompt ? "j-answered" : "j-asked";
    const cells = readout.layers.map((_, row) => {
      const rank = view.colour === "rank" ? rankAt(readout, kind, view.pin, position, row) : null;
      const word = visible(topWords(readout, kind, position, row, view.words_only)[0].text);
      const style = { top: `${top(row)}px`, background: shade(strengthAt(readout, kind, position, row, view)) };
      return h(
        "div.j-cell",
        { style, "data-row": row, title: word },
        h("span", {}, word),
        rank != null && rank < 100 && h("sup", {}, String(rank)),
      );
    });
    const token = visible(readout.tokens[position]);
    const head = h(
      "div.j-token",
      { title: token },
      h("small", {}, role === "j-onset" ? "answer onset" : String(position)),
      token,
    );
    return h(
      `div.j-column.${role}`,
      { "data-position": position, style: { left: `${GUTTER + position * CELL_WIDTH}px` } },
      head,
      cells,
    );
  }

  // While a run streams, there is room for the first tokens of its answer.
  function resize() {
    canvas.style.width = `${GUTTER + Math.max(readout.tokens.length, readout.stop ? 0 : readout.n_prompt + 5) * CELL_WIDTH}px`;
  }

  function paint() {
    const count = readout.tokens.length;
    resize();
    const first = Math.max(0, Math.floor(scroller.scrollLeft / CELL_WIDTH) - 2);
    const last = Math.min(count - 1, first + Math.ceil(scroller.clientWidth / CELL_WIDTH) + 4);
    for (const [position, node] of drawn) {
      if (position >= first && position <= last) continue;
      node.remove();
      drawn.delete(position);
    }
    for (let position = first; position <= last; position++)
      if (!drawn.has(position)) drawn.set(position, canvas.appendChild(column(position)));
    canvas.querySelector(".j-selected")?.classList.remove("j-selected");
    drawn.get(positionIn(readout, view))?.querySelector(`[data-row="${view.row}"]`)?.classList.add("j-selected");
  }

  function reveal(centre = false) {
    resize();
    revealed = positionIn(readout, view);
    const left = positionIn(readout, view) * CELL_WIDTH;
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
    onselect(clamp(positionIn(readout, view) + move[0], readout.tokens.length), clamp(view.row + move[1], rows));
  };
  const label = `${LENS_NAMES[kind]}: tokens by layers. Use the arrow keys to move.`;
  const scroller = h(
    "div.j-grid",
    { tabindex: 0, role: "application", "aria-label": label, onclick, onkeydown, onscroll: paint },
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
    // While the prompt streams in, the selection follows it to the answer's onset.
    if (revealed === positionIn(readout, view)) paint();
    else reveal(true);
  };
  return { element: scroller, reveal, refresh };
}
