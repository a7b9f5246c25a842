// A readout explorer: its running text, its grid and the selected cell, for one pane or two.

/** @import { Pane } from "./panes.js" */
/** @import { editForm } from "./forms.js" */
import { button, fill, h, keepingFocus, messageOf, problem, progress, select } from "../dom.js";
import { visible } from "../text.js";
import { layerTable, pinColour, rankChart, topTen } from "./detail.js";
import { origin, risk, trials, verdict } from "./findings.js";
import { LENS_NAMES, lensGrid } from "./grid.js";
import { lensIn, panesOf } from "./panes.js";
import { pinWord } from "./pinning.js";
import { bandEntropies, transcript } from "./transcript.js";

const HOW_TO_READ =
  "Each column is a token and each row a layer; the blue bar marks the band, the middle half. A cell shows the word " +
  "that the layer is most disposed to say next, and the top row is the model's real output. Click or arrow to a cell " +
  "for its top ten, and click one of those to pin or edit it. Ranks count from 0.";
/** @type {Record<string, string[]>} A name, and what its palest and strongest shades mean. */
const COLOURS = {
  entropy: ["Colour: entropy", "high", "low"],
  prob: ["Colour: probability", "unlikely", "certain"],
  rank: ["Colour: pin's rank", "last", "rank 0"],
};

/** @type {(pale: string, strong: string) => HTMLElement} */
const ramp = (pale, strong) => h("span.j-key", {}, pale, h("b.j-ramp"), strong);

/**
 * The readout's saved view, as far as it fits the readout.
 * @param {Py.Readout} readout
 * @returns {Py.ViewSettings}
 */
function viewOf({ view, lenses, pins, pinned_ids, layers, band }) {
  const [kinds, firstPin] = [Object.keys(lenses), String(Object.values(pinned_ids ?? {})[0] ?? Object.keys(pins)[0])];
  return {
    lens: view && [...kinds, kinds[1] && "both"].includes(view.lens) ? view.lens : kinds[0],
    colour: view && Object.hasOwn(COLOURS, view.colour) ? view.colour : "entropy",
    pin: view && Object.hasOwn(pins, view.pin) ? view.pin : firstPin,
    words_only: Boolean(view?.words_only),
    offset: Math.trunc(view?.offset ?? 0) || 0,
    row: view && layers[view.row] != null ? view.row : Math.max(0, layers.indexOf(band[1])),
  };
}

/**
 * @param {Py.Readout} readout It may still be growing: call `refresh` after each patch. Its `view` follows the reader.
 * @param {object} host
 * @param {Record<string, string>} host.labels Of the features.
 * @param {() => Promise<unknown>} host.finished Settles once no run is writing to the readout.
 * @param {ReturnType<typeof editForm>} [host.edit]
 */
export function readoutExplorer(readout, { labels, finished, edit }) {
  const view = (readout.view = viewOf(readout));
  const kinds = Object.keys(readout.lenses);
  const [texts, legend, found, toolbar, pins] = [h("div.j-columns"), h("p.j-legend"), h("div"), h("div"), h("div")];
  const [cell, charts, table, below] = [h("div"), h("div.j-charts"), h("div"), h("div.j-stack")];
  const [message, panels] = [h("div", { "aria-live": "polite" }), h("div.j-readout")];
  const numbers = h("details.j-note", {}, h("summary", {}, "This position, layer by layer"), table);
  const detail = h("div.j-detail", {}, cell, edit?.element, charts, numbers);
  /** @type {Pane[]} */
  let panes = [];
  /** @type {ReturnType<typeof transcript>[]} */
  let transcripts = [];
  /** @type {{ pane: Pane, kind: string, grid: ReturnType<typeof lensGrid> }[]} */
  let grids = [];
  // Which grid the detail describes.
  let active = 0;

  function showDetail() {
    const { pane, kind } = grids[active];
    /** @type {(id: number, text: string) => void} */
    const onpick = (id, text) => {
      edit?.suggest(text);
      pin(id);
    };
    keepingFocus(() => fill(cell, topTen(pane, kind, view, onpick)));
    fill(
      charts,
      panes.map((each) => rankChart(readout, each, view)),
    );
    fill(table, layerTable(pane.run, kind, view));
    grids.forEach(({ grid }, index) => grid.element.classList.toggle("j-active", index === active));
    detail.style.setProperty("--after", String(active));
  }

  /** @type {(index: number, position: number, row: number) => void} */
  function selectCell(index, position, row) {
    active = index;
    Object.assign(view, { offset: position - (grids[index].pane.run.n_prompt - 1), row });
    [...transcripts, ...grids.map(({ grid }) => grid)].forEach((part) => part.reveal());
    showDetail();
  }

  function layOut() {
    const shown = panes.flatMap((pane) =>
      (view.lens === "both" ? Object.keys(pane.run.lenses) : [lensIn(pane.run, view)]).map((kind) => ({ pane, kind })),
    );
    grids = shown.map(({ pane, kind }, index) => ({
      pane,
      kind,
      grid: lensGrid(pane.run, kind, view, (position, row) => selectCell(index, position, row)),
    }));
    active = 0;
    transcripts = panes.map((pane) => {
      const index = grids.findIndex((each) => each.pane === pane);
      return transcript(pane, view, (position) => selectCell(index, position, view.row));
    });
    const titled = grids.map(({ pane, kind, grid }, index) => {
      const title = [pane.name, view.lens === "both" && LENS_NAMES[kind]].filter(Boolean).join(", ");
      return h("div", { style: { "--after": String(index) } }, title && h("h3", {}, title), grid.element);
    });
    fill(
      texts,
      transcripts.map(({ element }) => element),
    );
    fill(panels, h("div.j-grids", {}, titled), detail);
  }

  /** @param {Partial<Py.ViewSettings>} changes */
  function change(changes) {
    Object.assign(view, changes);
    if (changes.lens) layOut();
    refresh();
  }

  /** @param {string | number} word */
  async function pin(word) {
    fill(message, progress("Ranking"));
    try {
      await finished();
      const { id, note } = await pinWord(readout, word);
      fill(message, note && h("p.j-note", {}, note));
      change({ pin: id, colour: "rank" });
    } catch (error) {
      fill(message, problem(messageOf(error)));
    }
  }

  const name = "Pin a word";
  const typed = h("input", { type: "text", maxlength: 100, "aria-label": name, placeholder: name });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    if (typed.value.trim()) pin(typed.value.trim());
    typed.value = "";
  };

  function showToolbar() {
    /** @type {(key: "lens" | "colour", label: string, options: string[][]) => HTMLElement} */
    const menu = (key, label, options) =>
      Object.assign(
        select(key, options, view[key], (value) => change({ [key]: value })),
        { ariaLabel: label },
      );
    const lenses = [...kinds.map((kind) => [kind, LENS_NAMES[kind]]), ...(kinds[1] ? [["both", "Both lenses"]] : [])];
    const colours = Object.entries(COLOURS).map(([colour, [label]]) => [colour, label]);
    const wordsOnly = h("input", {
      type: "checkbox",
      checked: view.words_only,
      "data-focus": "words",
      onchange: ({ target }) => change({ words_only: target.checked }),
    });
    const [, pale, strong] = COLOURS[view.colour];
    const checkbox = h("label.j-check", {}, wordsOnly, "Words only");
    fill(toolbar, menu("lens", "Lens", lenses), menu("colour", "Colour by", colours), ramp(pale, strong), checkbox);
    const chips = Object.entries(readout.pins).map(([id, { text, note }]) =>
      button(visible(text), () => change({ pin: id, colour: "rank" }), {
        title: note,
        style: { "--pin": pinColour(readout, id) },
        "data-focus": `pin ${id}`,
        "aria-pressed": String(id === view.pin && view.colour === "rank"),
      }),
    );
    fill(pins, chips);
  }

  function showFindings() {
    const { intervention, compared, edited } = readout;
    fill(found, readout.origin && origin(readout.origin), intervention && verdict(intervention));
    const which = compared ? "the first answer" : edited ? "the unedited answer" : "the answer";
    const risks = [risk(readout, which, labels), compared && risk(compared, "the second answer", labels)];
    fill(below, intervention && trials(intervention), h("div.j-columns", {}, risks));
  }

  function refresh() {
    if (panesOf(readout).length !== panes.length) {
      panes = panesOf(readout);
      layOut();
    }
    const entropies = panes.flatMap(({ run }) => bandEntropies(run, view));
    const range = [Math.min(...entropies), Math.max(...entropies)];
    const caveat =
      "Shading is the middle layers' (the band's) mean entropy after each token, not a validated risk. Point or tap for their words.";
    fill(legend, entropies.length > 0 && [ramp(range[1].toFixed(1), `${range[0].toFixed(1)} nats`), " ", caveat]);
    transcripts.forEach((each) => each.refresh(range));
    grids.forEach(({ grid }) => grid.refresh());
    keepingFocus(showToolbar);
    showDetail();
    showFindings();
  }

  fill(
    message,
    Object.values(readout.pins).map(({ note }) => note && h("p.j-note", {}, note)),
  );
  refresh();
  requestAnimationFrame(() => transcripts.forEach((each) => each.reveal()));
  const pinForm = h("form", { onsubmit }, typed, h("button.j-button", {}, "Pin"));
  const tools = h("div.j-tools", {}, toolbar, pins, pinForm);
  const parts = [h("div", {}, texts, legend), found, tools, message, panels, h("p.j-note", {}, HOW_TO_READ), below];
  return { element: h("div.j-stack.j-explorer", {}, parts), refresh, pin };
}
