// A readout explorer: the grid with its controls, pins, and the selected cell's detail.

/** @import { Cell, GridView } from "./grid.js" */
import { all, button, field, fill, h, keepingFocus, messageOf, problem, progress, select } from "../dom.js";
import { download } from "../download.js";
import { source } from "../source.js";
import { formatCount, visible } from "../text.js";
import { LENS_NAMES, lensGrid, rankAt, topWords } from "./grid.js";

/** @typedef {{ run: Py.Readout, kind: string, grid: ReturnType<typeof lensGrid>, detail: HTMLElement }} Panel */

const HOW_TO_READ =
  "Each column is a token and each row a layer. A cell shows the word that the layer is most disposed to say next; " +
  "the top row is the model's real output. Click or arrow to a cell for its top ten. Ranks count from 0.";

/**
 * @param {Py.Readout} readout
 * @param {string} kind
 * @param {GridView} view
 * @param {Cell} cell
 * @param {(id: number) => void} onpin
 */
function cellDetail(readout, kind, view, cell, onpin) {
  const { position, row } = cell;
  const lens = readout.lenses[kind];
  /** @param {ReturnType<typeof topWords>[number]} word */
  const word = ({ id, text, prob }) =>
    h(
      "li",
      {},
      h(
        "button",
        { type: "button", title: "Pin this word", onclick: () => onpin(id) },
        h("i", { style: { width: `${100 * prob}%` } }),
        h("span", {}, visible(text)),
        h("span.j-muted", {}, `${(100 * prob).toFixed(1)}%`),
      ),
    );
  /** @type {(layer: number, at: number) => HTMLElement} */
  const layerRow = (layer, at) => {
    const rank = view.pin == null ? null : rankAt(readout, kind, view.pin, position, at);
    const cells = [
      visible(topWords(readout, kind, position, at, view.wordsOnly)[0].text),
      lens.entropy[position][at].toFixed(2),
      rank == null ? "≥ 10" : formatCount(rank),
    ];
    return h(
      at === row ? "tr.j-current" : "tr",
      {},
      h("th", { scope: "row" }, String(layer)),
      cells.map((text) => h("td", {}, text)),
    );
  };
  const header = ["Layer", "Top word", "Entropy", `Rank of ${visible(readout.pins[view.pin]?.text)}`].map((name) =>
    h("th", { scope: "col" }, name),
  );
  const through = h(
    "table.j-compact",
    {},
    h("thead", {}, h("tr", {}, header)),
    h("tbody", {}, readout.layers.map(layerRow).reverse()),
  );
  return h(
    "div.j-detail",
    {},
    h(
      "h3",
      { "aria-live": "polite" },
      `${LENS_NAMES[kind]}, layer ${readout.layers[row]}, after “${visible(readout.tokens[position])}”`,
    ),
    h("ol.j-top", {}, topWords(readout, kind, position, row, view.wordsOnly).map(word)),
    h(
      "div.j-scroll.j-through",
      { tabindex: 0, role: "group", "aria-label": "This position through the layers" },
      through,
    ),
  );
}

/** @param {Py.Readout} readout */
export function readoutExplorer(readout) {
  const kinds = Object.keys(readout.lenses);
  const view = {
    lens: kinds[0],
    colour: "entropy",
    pin: String(Object.values(readout.pinned_ids ?? {})[0] ?? Object.keys(readout.pins)[0]),
    wordsOnly: false,
  };
  const cell = {
    position: Math.min(readout.n_prompt, readout.tokens.length) - 1,
    row: Math.max(0, readout.layers.indexOf(readout.band[1])),
  };
  const [toolbar, answers, panels, message] = [
    h("div.j-stack"),
    h("div.j-columns"),
    h("div.j-stack"),
    h("div", { "aria-live": "polite" }),
  ];
  const runs = () => (readout.steered?.tokens ? [readout, readout.steered] : [readout]);
  /** @type {Panel[]} */
  let shown = [];
  let following = true;

  function showDetails() {
    for (const { run, kind, detail } of shown) {
      fill(detail, cell.position < run.tokens.length && cellDetail(run, kind, view, cell, pinWord));
      const [box, current] = all(detail, ".j-through, .j-current");
      if (box) box.scrollTop = current.offsetTop - box.clientHeight / 2;
    }
  }

  /**
   * @param {number} position
   * @param {number} row
   */
  function selectCell(position, row) {
    following = false;
    Object.assign(cell, { position, row });
    shown.forEach(({ grid }) => grid.reveal());
    showDetails();
  }

  function layOut() {
    const wanted = view.lens === "both" ? kinds : [view.lens];
    shown = runs().flatMap((run) =>
      wanted.map((kind) => ({ run, kind, grid: lensGrid(run, kind, view, cell, selectCell), detail: h("div") })),
    );
    /** @type {(run: Py.Readout, kind: string) => string} */
    const title = (run, kind) =>
      LENS_NAMES[kind] + (runs().length > 1 ? (run === readout ? ", unsteered" : ", steered") : "");
    /** @param {Panel} panel */
    const panel = ({ run, kind, grid, detail }) =>
      h("div.j-readout", {}, h("div", {}, h("h3", {}, title(run, kind)), grid.element), detail);
    panels.className = shown.length > 1 ? "j-columns j-compared" : "j-stack";
    fill(panels, shown.map(panel));
  }

  /** @param {Partial<GridView>} changes */
  function change(changes) {
    Object.assign(view, changes);
    if (changes.lens) layOut();
    refresh();
  }

  /**
   * A word's ranks come from the readout if it stored them, then from the model, and last from the stored top tens.
   * @param {string | number} word As typed, or a token's id.
   */
  async function pinWord(word) {
    const spellings = [` ${word}`, word, String(word).replace(/^"(.*)"$/, "$1")];
    /** @type {Record<string, string>} */
    const known = {
      ...readout.vocab,
      ...Object.fromEntries(Object.entries(readout.pins).map(([id, pin]) => [id, pin.text])),
    };
    let id =
      typeof word === "number"
        ? word
        : spellings.map((text) => Object.keys(known).find((key) => known[key] === text)).find(Boolean);
    let note = "";
    if (id == null || !readout.pins[id]?.ranks[kinds[0]]) {
      fill(message, progress("Ranking"));
      try {
        if (!source.pin) throw new Error("No model is running here.");
        for (const run of runs()) {
          const { input_ids, model, lens_sha256, n_prompt } = run;
          const steering = run === readout ? null : readout.steering;
          const found = await source.pin({ input_ids, model, lens_sha256, n_prompt, steering }, word);
          run.pins[(id = found.id)] = found.pin;
        }
        note = readout.pins[String(id)].note ?? "";
      } catch (error) {
        if (id == null)
          return fill(message, problem(`${messageOf(error)} “${word}” is not among this readout's stored words.`));
        for (const run of runs()) run.pins[id] ??= { word: known[id], text: known[id], note: "", ranks: {} };
        note = `${messageOf(error)} Ranks show only where “${known[id].trim()}” is in a stored top ten.`;
      }
    }
    fill(message, note && h("p.j-note", {}, note));
    change({ pin: String(id), colour: "rank" });
  }

  const typed = h("input", { name: "pin", type: "text", maxlength: 100, autocomplete: "off", "data-focus": "pin" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    if (typed.value.trim()) pinWord(typed.value);
    typed.value = "";
  };
  const pinForm = h("form.j-pin", { onsubmit }, field("Pin a word", typed), h("button.j-button", {}, "Pin"));

  function showToolbar() {
    const lenses = [
      ...kinds.map((kind) => [kind, LENS_NAMES[kind]]),
      ...(kinds.length > 1 ? [["both", "Both, compared"]] : []),
    ];
    const colours = [
      ["entropy", "Entropy"],
      ["prob", "Top probability"],
      ["rank", "Pinned word's rank"],
    ];
    const ends =
      { entropy: ["high entropy", "low"], prob: ["unlikely", "certain"], rank: ["ranked last", "rank 0"] }[
        view.colour
      ] ?? [];
    /** @param {[string, Py.PinnedWord]} entry */
    const pin = ([id, { text, note }]) =>
      button(visible(text), () => change({ pin: id, colour: "rank" }), {
        title: note,
        "data-focus": `pin ${id}`,
        "aria-pressed": String(id === view.pin && view.colour === "rank"),
      });
    const wordsOnly = h("input", {
      type: "checkbox",
      checked: view.wordsOnly,
      "data-focus": "words",
      onchange: ({ target }) => change({ wordsOnly: target.checked }),
    });
    const save = () => download("readout.json", JSON.stringify({ ...readout, notes: undefined }), "application/json");
    fill(
      toolbar,
      h(
        "div.j-controls",
        {},
        field(
          "Lens",
          select("lens", lenses, view.lens, (lens) => change({ lens })),
        ),
        field(
          "Colour by",
          select("colour", colours, view.colour, (colour) => change({ colour })),
        ),
        pinForm,
      ),
      h(
        "div.j-buttons",
        {},
        h("span.j-muted", {}, "Pinned:"),
        Object.entries(readout.pins).map(pin),
        h("label.j-check", {}, wordsOnly, "Word-like tokens only"),
        h("span.j-key", {}, ends[0], h("b.j-ramp"), ends[1]),
        h("span.j-key.j-band-key", {}, "the band's layers"),
        button("Save", save, { class: "j-quiet", disabled: !readout.stop, "aria-label": "Save this readout as JSON" }),
      ),
    );
  }

  function refresh() {
    if (shown.length !== runs().length * (view.lens === "both" ? kinds.length : 1)) layOut();
    /** @type {Record<string, string>} */
    const stops = { limit: "cut off at the token limit", "at once": "the model stopped at once" };
    /** @param {Py.Readout} run */
    const answer = (run) =>
      h(
        "p.j-answer",
        {},
        h("span.j-under", {}, run === readout ? `${run.model} answers` : "Steered, it answers"),
        run.prompt.prefill && h("span.j-muted", {}, `${run.prompt.prefill} `),
        run.answer,
        " ",
        run.stop && stops[run.stop] && h("span.j-badge", {}, stops[run.stop]),
      );
    fill(answers, runs().map(answer));
    keepingFocus(showToolbar);
    const onset = Math.min(readout.n_prompt, readout.tokens.length) - 1;
    if (following && cell.position !== onset) {
      cell.position = onset;
      shown.forEach(({ grid }) => grid.reveal(true));
    }
    shown.forEach(({ grid }) => grid.refresh());
    showDetails();
  }

  fill(
    message,
    Object.values(readout.pins).map(({ note }) => note && h("p.j-note", {}, note)),
  );
  refresh();
  requestAnimationFrame(showDetails);
  return {
    element: h(
      "div.j-stack",
      {},
      h("p.j-asked-text", {}, readout.prompt.text),
      answers,
      toolbar,
      message,
      h("p.j-note", {}, HOW_TO_READ),
      panels,
    ),
    refresh,
  };
}
