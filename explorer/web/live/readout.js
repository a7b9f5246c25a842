// A readout explorer: for each pane its running text and its grid, and beside them the selected cell.

/** @import { Pane } from "./panes.js" */
/** @import { compareForm, editForm } from "./forms.js" */
import { fill, h, keepingFocus, messageOf, problem, progress } from "../dom.js";
import { visible } from "../text.js";
import { layerTable, rankChart, topTen } from "./detail.js";
import { origin, risk, riskInBrief, trials, verdict } from "./findings.js";
import { lensGrid } from "./grid.js";
import { LENS_NAMES, lensesOf, lensIn, panesOf, promptsOf, removePane } from "./panes.js";
import { pinWord, unpin } from "./pinning.js";
import { NOT_A_DETECTOR, SHADINGS, shadingIn, tokenValues } from "./shading.js";
import { COLOURS, toolbar } from "./toolbar.js";
import { transcript } from "./transcript.js";
import { foldedPositions } from "./turns.js";

/** @type {Record<string, string>} */
const ABOUT_LENSES = {
  relevance: "The relevance lens and the Jacobian lens are fitted on other text, and estimate what a layer leads to.",
  jacobian: "The Jacobian lens is fitted on other text, and estimates what a layer leads to.",
  logit: "The logit lens reads each layer as if it were the last.",
};
const ABOUT_WORDS =
  "Select a cell for its top ten. A cell shows the likeliest whole word. If the layer is sure of a comma or of part " +
  "of a word, the cell is blue even though that word is unlikely.";
const ABOUT_THE_BAND =
  "The blue bar marks the band, the middle half of the layers. Their words are often noise in a small model.";

/**
 * The readout's saved view, as far as it fits the readout.
 * @param {Py.Readout} readout
 * @returns {Py.ViewSettings}
 */
function viewOf(readout) {
  const { view, pins, pinned_ids, layers, band } = readout;
  const firstPin = String(Object.values(pinned_ids ?? {})[0] ?? Object.keys(pins)[0]);
  return {
    ...(view ?? { hides_detail: true }),
    lens: view && (view.lens === "both" || Object.hasOwn(LENS_NAMES, view.lens)) ? view.lens : lensesOf(readout)[0],
    colour: view && Object.hasOwn(COLOURS, view.colour) ? view.colour : "entropy",
    pin: view && Object.hasOwn(pins, view.pin) ? view.pin : firstPin,
    words_only: Boolean(view?.words_only ?? true),
    offset: Math.trunc(view?.offset ?? 0) || 0,
    row: view && layers[view.row] != null ? view.row : Math.max(0, layers.indexOf(band[1])),
  };
}

/**
 * @param {Py.Readout} readout It may still be growing: call `refresh` after each patch. Its `view` follows the reader.
 * @param {object} host
 * @param {Record<string, string>} host.labels The features' names for a reader.
 * @param {() => Promise<unknown>} host.finished Settles once no run is writing to the readout.
 * @param {{ edit: ReturnType<typeof editForm>, compare: ReturnType<typeof compareForm> }} [host.forms]
 */
export function readoutExplorer(readout, { labels, finished, forms }) {
  const view = (readout.view = viewOf(readout));
  const [texts, found, howToRead, below] = [h("div.j-columns"), h("div.j-stack"), h("p.j-how"), h("div.j-stack")];
  const [cell, charts, table, about] = [h("div"), h("div.j-charts"), h("div"), h("p.j-note.j-legend")];
  const [message, gridArea] = [h("div", { "aria-live": "polite" }), h("div.j-readout")];
  const numbers = h("details.j-note", {}, h("summary", {}, "This position, layer by layer"), table);
  const detail = h("div.j-detail", {}, cell, charts, numbers);
  /** @type {Pane[]} */
  let panes = [];
  /** @type {ReturnType<typeof transcript>[]} */
  let transcripts = [];
  /** @type {{ pane: Pane, kind: string, grid: ReturnType<typeof lensGrid> }[]} */
  let grids = [];
  // The panes and lenses that `layOut` last drew, as text to compare.
  let laidOut = "";
  /** @type {Set<string>} The words that were pinned, and whose ranks have not come yet. */
  const awaited = new Set();

  const selectedPane = () => panes[view.pane ?? 0] ?? panes[0];
  /** @param {Pane} pane */
  const kindsIn = ({ run }) => (view.lens === "both" ? lensesOf(run) : [lensIn(run, view)]);

  function showDetail() {
    const pane = selectedPane();
    const kind = lensIn(pane.run, view);
    const selected = grids.findIndex((each) => each.pane === pane && each.kind === kind);
    forms?.edit.describe(promptsOf(readout).find(({ unedited }) => unedited === pane.unedited)?.name ?? "");
    gridArea.classList.toggle("j-has-detail", !view.hides_detail);
    grids.forEach(({ grid }, index) => grid.element.classList.toggle("j-active", index === selected));
    detail.style.setProperty("--after", String(selected));
    /** @type {(id: number, text: string) => void} */
    const onpick = (id, text) => {
      forms?.edit.suggest(text);
      pin(id);
    };
    keepingFocus(() => fill(cell, topTen(pane, kind, view, onpick)));
    fill(
      charts,
      panes.map((each) => rankChart(readout, each, view)),
    );
    fill(table, layerTable(pane.run, kind, view));
  }

  /** @type {(pane: Pane, kind: string, position: number, row: number) => void} */
  function selectCell(pane, kind, position, row) {
    const [index, before] = [panes.indexOf(pane), lensIn(pane.run, view)];
    // A setting that is at its default is undefined, and so is left out of a saved file.
    view.hides_detail = undefined;
    view.pane = index || undefined;
    view.pane_lens = view.lens === "both" ? kind : undefined;
    Object.assign(view, { offset: position - (pane.run.n_prompt - 1), row });
    if (kind !== before) shadeTexts();
    showDetail();
    [...transcripts, ...grids.map(({ grid }) => grid)].forEach((part) => part.reveal());
  }

  function layOut() {
    const shown = panesOf(readout);
    const wanted = JSON.stringify([shown.map((pane) => [pane.name, kindsIn(pane)]), view.shows_template]);
    if (wanted === laidOut) return;
    [panes, laidOut] = [shown, wanted];
    grids = panes.flatMap((pane) =>
      kindsIn(pane).map((kind) => {
        const grid = lensGrid(pane.run, kind, view, (position, row) => selectCell(pane, kind, position, row));
        return { pane, kind, grid };
      }),
    );
    const titled = grids.map(({ pane, kind, grid }, index) => {
      const showsLens = grids.some((other) => other.kind !== kind);
      const title = [pane.name, showsLens && LENS_NAMES[kind]].filter(Boolean).join(", ");
      return h("div", { style: { "--after": String(index) } }, title && h("h3", {}, title), grid.element);
    });
    fill(gridArea, h("div.j-grids", {}, titled), detail);
    const ontemplate = () => keepingFocus(() => change({ shows_template: !view.shows_template || undefined }));
    transcripts = panes.map((pane, index) => {
      const onselect = (/** @type {number} */ position) => selectCell(pane, lensIn(pane.run, view), position, view.row);
      return transcript(pane, view, onselect, ontemplate, index ? () => remove(pane) : undefined);
    });
    fill(
      texts,
      transcripts.map(({ element }) => element),
    );
  }

  // The shades span the tokens that are shown, so that the template's do not wash them out.
  function shadeTexts() {
    const values = panes.flatMap(({ run }) => {
      const folded = foldedPositions(run, view);
      return tokenValues(run, view).flatMap((value, position) => (folded.has(position) ? [] : (value ?? [])));
    });
    const [low, high] = [Math.min(...values), Math.max(...values)];
    transcripts.forEach((each) => each.refresh([low, high]));
    const { measure, legend } = SHADINGS[shadingIn(view)];
    const range = values.length > 0 && `${measure} runs from ${high.toFixed(1)} nats (no shade) to ${low.toFixed(1)}.`;
    const sentences = [
      ABOUT_LENSES[lensIn(readout, view)],
      readout.lens_note,
      view.words_only && ABOUT_WORDS,
      ABOUT_THE_BAND,
      legend,
      range,
      NOT_A_DETECTOR,
    ];
    fill(about, sentences.filter(Boolean).join(" "));
  }

  function showView() {
    layOut();
    shadeTexts();
    const pinned = view.colour === "rank" ? ` “${visible(readout.pins[view.pin]?.text)}”` : "";
    fill(
      howToRead,
      h("span.j-strong", {}, "How to read the grid: "),
      "columns follow the text, and rows are the model's layers. ",
      `A cell is the next ${view.words_only ? "word" : "token"} that the layer leans towards; the top row is the model's own guess. `,
      `Bluer means ${COLOURS[view.colour].stronger}${pinned}.`,
      pinned && " A small number is its rank among all tokens, where that is under 100. The likeliest has rank 0.",
    );
    showDetail();
    grids.forEach(({ grid }) => grid.refresh());
    tools.refresh();
  }

  /** @param {Partial<Py.ViewSettings>} changes */
  function change(changes) {
    Object.assign(view, changes);
    showView();
  }

  /** @param {string | number} word */
  async function pin(word) {
    const text = typeof word === "string" ? word : `"${selectedPane().run.vocab[word]}"`;
    awaited.add(text);
    fill(message, progress("Ranking"));
    try {
      await finished();
      const { id, note } = await pinWord(readout, word);
      fill(message, note && h("p.j-note", {}, note));
      change({ pin: id, colour: "rank", hides_detail: undefined });
    } catch (error) {
      fill(message, problem(messageOf(error)));
    }
    awaited.delete(text);
  }

  /** @param {string} id */
  async function removePin(id) {
    await finished();
    unpin(readout, id);
    fill(message);
    change(view.pin === id ? { pin: Object.keys(readout.pins)[0], colour: "entropy" } : {});
  }

  /** @param {Pane} pane */
  async function remove(pane) {
    await finished();
    removePane(readout, pane);
    view.pane = undefined;
    refresh();
  }

  function showFindings() {
    const prompts = promptsOf(readout);
    const answers = prompts.map(({ unedited }, index) => {
      const words = ["the", prompts.length > 1 && ["first", "second"][index], unedited.edited && "unedited", "answer"];
      return { unedited, which: words.filter(Boolean).join(" ") };
    });
    fill(
      found,
      readout.origin && origin(readout.origin, readout.answer ?? ""),
      prompts.map(({ unedited, name }) => unedited.intervention && verdict(unedited.intervention, name)),
      riskInBrief(answers),
    );
    fill(
      below,
      prompts.map(({ unedited, name }) => unedited.intervention && trials(unedited.intervention, name)),
      answers.map(({ unedited, which }) => risk(unedited, which, labels)),
    );
  }

  function refresh() {
    showView();
    showFindings();
  }

  /** @type {Record<string, HTMLElement>} */
  const panels = forms ? { Edit: forms.edit.element, Compare: forms.compare.element } : {};
  const tools = toolbar(readout, view, { change, pin, unpin: removePin, panels });
  forms?.compare.describe(readout.prompt);
  fill(
    message,
    Object.values(readout.pins).map(({ note }) => note && h("p.j-note", {}, note)),
  );
  refresh();
  requestAnimationFrame(() => transcripts.forEach((each) => each.reveal()));
  const parts = [texts, found, howToRead, tools.elements, message, gridArea, about, below];
  /** The plain run of the prompt whose grid is selected. Edits and follow-ups go to it. */
  const selected = () => selectedPane().unedited;
  return { element: h("div.j-stack.j-explorer", {}, parts), refresh, pin, selected, awaited };
}
