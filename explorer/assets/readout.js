// A readout explorer: the grid with its controls, pins, the selected cell's detail, saving and opening.

const MAX_READOUT_BYTES = 64 * 2 ** 20;

// The same rule as `apply` in explorer/data/readouts.py.
function applyPatch(readout, patch) {
  const merge = (target, addition) => {
    for (const [key, value] of Object.entries(addition)) {
      if (Array.isArray(value)) (target[key] ??= []).push(...value);
      else if (value && typeof value === "object") merge((target[key] ??= {}), value);
      else target[key] = value;
    }
  };
  const target = patch.into ? (readout[patch.into] ??= {}) : readout;
  merge(target, patch.add ?? {});
  Object.assign(target, patch.set);
}

async function readSavedReadout(file) {
  if (file.size > MAX_READOUT_BYTES) throw new Error(`${file.name} is over the limit of ${MAX_READOUT_BYTES / 2 ** 20} MB.`);
  const readout = await new Response(file).json().catch(() => null);
  if (readout?.format !== "jspace-readout") throw new Error(`${file.name} is not a saved readout, or is cut short. Use a file from “Save” or from read --save.`);
  if (readout.version > 1) throw new Error(`${file.name} was saved by a newer release. Upgrade to open it.`);
  const lenses = Object.values(readout.lenses ?? {});
  const whole = (lens) => ["entropy", "top_ids", "top_probs", "word_ids", "word_probs"].every((key) => lens[key]?.length === readout.tokens?.length);
  if (!lenses.length || !lenses.every(whole) || !readout.pins || !readout.vocab || !readout.band) throw new Error(`${file.name} is damaged: part of its grid is missing.`);
  return readout;
}

function cellDetail(readout, kind, view, cell, onpin) {
  const { position, row } = cell;
  const lens = readout.lenses[kind];
  const word = ({ id, text, prob }) =>
    h("li", {}, h("button", { type: "button", title: "Pin this word", onclick: () => onpin(id) }, h("i", { style: { width: `${100 * prob}%` } }), h("span", {}, visible(text)), h("span.j-muted", {}, `${(100 * prob).toFixed(1)}%`)));
  const layerRow = (layer, at) => {
    const rank = view.pin == null ? null : rankAt(readout, kind, view.pin, position, at);
    const cells = [visible(topWords(readout, kind, position, at, view.wordsOnly)[0].text), lens.entropy[position][at].toFixed(2), rank == null ? "≥ 10" : formatCount(rank)];
    return h(at === row ? "tr.j-current" : "tr", {}, h("th", { scope: "row" }, String(layer)), cells.map((text) => h("td", {}, text)));
  };
  const header = ["Layer", "Top word", "Entropy", `Rank of ${visible(readout.pins[view.pin]?.text)}`].map((name) => h("th", { scope: "col" }, name));
  const through = h("table.j-compact", {}, h("thead", {}, h("tr", {}, header)), h("tbody", {}, readout.layers.map(layerRow).reverse()));
  return h(
    "div.j-detail",
    {},
    h("h3", { "aria-live": "polite" }, `${LENS_NAMES[kind]}, layer ${readout.layers[row]}, after “${visible(readout.tokens[position])}”`),
    h("ol.j-top", {}, topWords(readout, kind, position, row, view.wordsOnly).map(word)),
    h("div.j-scroll.j-through", { tabindex: 0, role: "group", "aria-label": "This position through the layers" }, through),
  );
}

function readoutExplorer(readout) {
  const kinds = Object.keys(readout.lenses);
  const view = { lens: kinds[0], colour: "entropy", pin: Object.keys(readout.pins)[0], wordsOnly: false };
  const cell = { position: Math.min(readout.n_prompt, readout.tokens.length) - 1, row: Math.max(0, readout.layers.indexOf(readout.band[1])) };
  const [toolbar, answers, panels, message] = [h("div.j-stack"), h("div.j-columns"), h("div.j-stack"), h("div", { "aria-live": "polite" })];
  const runs = () => [readout, readout.steered].filter((run) => run?.tokens);
  let [shown, following] = [[], true];

  function showDetails() {
    for (const { run, kind, detail } of shown) {
      fill(detail, cell.position < run.tokens.length && cellDetail(run, kind, view, cell, pinWord));
      const [box, current] = [detail.querySelector(".j-through"), detail.querySelector(".j-current")];
      if (box) box.scrollTop = current.offsetTop - box.clientHeight / 2;
    }
  }

  function selectCell(position, row) {
    following = false;
    Object.assign(cell, { position, row });
    shown.forEach(({ grid }) => grid.reveal());
    showDetails();
  }

  function layOut() {
    const wanted = view.lens === "both" ? kinds : [view.lens];
    shown = runs().flatMap((run) => wanted.map((kind) => ({ run, kind, grid: lensGrid(run, kind, view, cell, selectCell), detail: h("div") })));
    const title = (run, kind) => LENS_NAMES[kind] + (runs().length > 1 ? (run === readout ? ", unsteered" : ", steered") : "");
    const panel = ({ run, kind, grid, detail }) => h("div.j-readout", {}, h("div", {}, h("h3", {}, title(run, kind)), grid.element), detail);
    panels.className = shown.length > 1 ? "j-columns j-compared" : "j-stack";
    fill(panels, shown.map(panel));
  }

  function change(changes) {
    Object.assign(view, changes);
    if (changes.lens) layOut();
    refresh();
  }

  // A word's ranks come from the readout if it stored them, then from the model, and last from the stored top tens.
  async function pinWord(word) {
    const spellings = [` ${word}`, word, String(word).replace(/^"(.*)"$/, "$1")];
    const known = { ...readout.vocab, ...Object.fromEntries(Object.entries(readout.pins).map(([id, pin]) => [id, pin.text])) };
    let id = typeof word === "number" ? word : spellings.map((text) => Object.keys(known).find((key) => known[key] === text)).find(Boolean);
    let note = "";
    if (!readout.pins[id]?.ranks[kinds[0]]) {
      fill(message, widgets.waiting({ text: "Ranking" }));
      try {
        if (!source.pin) throw new Error("No model is running here.");
        for (const run of runs()) {
          const { input_ids, model, lens_sha256, n_prompt } = run;
          const steering = run === readout ? null : readout.steering;
          const found = await source.pin({ input_ids, model, lens_sha256, n_prompt, steering }, word);
          run.pins[(id = found.id)] = found.pin;
        }
        note = readout.pins[id].note;
      } catch (error) {
        if (id == null) return fill(message, problem(`${error.message} “${word}” is not among this readout's stored words.`));
        for (const run of runs()) run.pins[id] ??= { word: known[id], text: known[id], ranks: {} };
        note = `${error.message} Ranks show only where “${known[id].trim()}” is in a stored top ten.`;
      }
    }
    fill(message, note && h("p.j-note", {}, note));
    change({ pin: String(id), colour: "rank" });
  }

  const typed = h("input", { name: "pin", type: "text", maxlength: 100, autocomplete: "off", "data-focus": "pin" });
  const onsubmit = (event) => (event.preventDefault(), typed.value.trim() && pinWord(typed.value), (typed.value = ""));
  const pinForm = h("form.j-pin", { onsubmit }, field("Pin a word", typed), h("button.j-button", {}, "Pin"));

  function showToolbar() {
    const lenses = [...kinds.map((kind) => [kind, LENS_NAMES[kind]]), ...(kinds.length > 1 ? [["both", "Both, compared"]] : [])];
    const colours = [["entropy", "Entropy"], ["prob", "Top probability"], ["rank", "Pinned word's rank"]];
    const ends = { entropy: ["high entropy", "low"], prob: ["unlikely", "certain"], rank: ["ranked last", "rank 0"] }[view.colour];
    const pin = ([id, { text, note }]) => button(visible(text), () => change({ pin: id, colour: "rank" }), { title: note, "data-focus": `pin ${id}`, "aria-pressed": String(id === view.pin && view.colour === "rank") });
    const wordsOnly = h("input", { type: "checkbox", checked: view.wordsOnly, "data-focus": "words", onchange: ({ target }) => change({ wordsOnly: target.checked }) });
    const save = () => download("readout.json", JSON.stringify({ ...readout, notes: undefined }), "application/json");
    fill(
      toolbar,
      h("div.j-controls", {}, field("Lens", select("lens", lenses, view.lens, (lens) => change({ lens }))), field("Colour by", select("colour", colours, view.colour, (colour) => change({ colour }))), pinForm),
      h(
        "div.j-buttons",
        {},
        h("span.j-muted", {}, "Pinned:"),
        Object.entries(readout.pins).map(pin),
        h("label.j-check", {}, wordsOnly, "Word-like tokens only"),
        h("span.j-key", {}, ends[0], h("b.j-ramp"), ends[1]),
        h("span.j-key", {}, h("i", { style: { background: "var(--workspace)" } }), "band"),
        button("Save", save, { class: "j-quiet", disabled: !readout.stop, "aria-label": "Save this readout as JSON" }),
      ),
    );
  }

  function refresh() {
    if (shown.length !== runs().length * (view.lens === "both" ? kinds.length : 1)) layOut();
    const stops = { limit: "cut off at the token limit", "at once": "the model stopped at once" };
    const answer = (run) => h("p.j-answer", {}, h("span.j-under", {}, run === readout ? `${run.model} answers` : "Steered, it answers"), run.prompt.prefill && h("span.j-muted", {}, `${run.prompt.prefill} `), run.answer, " ", stops[run.stop] && h("span.j-badge", {}, stops[run.stop]));
    fill(answers, runs().map(answer));
    keepingFocus(showToolbar);
    const onset = Math.min(readout.n_prompt, readout.tokens.length) - 1;
    if (following && cell.position !== onset) (cell.position = onset), shown.forEach(({ grid }) => grid.reveal(true));
    shown.forEach(({ grid }) => grid.refresh());
    showDetails();
  }

  fill(message, Object.values(readout.pins).map(({ note }) => note && h("p.j-note", {}, note)));
  refresh();
  requestAnimationFrame(showDetails);
  return { element: h("div.j-stack", {}, h("p.j-asked-text", {}, readout.prompt.text), answers, toolbar, message, panels), refresh };
}

// The Live page's stage. It shows a recorded readout until a run or an opened file replaces it.
const stage = { element: h("div.j-stack"), readout: null, explorer: null, notes: h("div.j-stack"), consumed: 0, run: null, isOwn: false };

function showReadout(readout) {
  discardCharts(stage.element);
  stage.explorer = readoutExplorer(readout);
  fill(stage.notes, draw(readout.notes ?? []));
  fill(stage.element, stage.explorer.element, stage.notes);
}

// `stream` is everything that a run has sent so far: a line that names the run, then one JSON patch per line.
function feedStage(stream) {
  const run = stream.slice(0, stream.indexOf("\n"));
  if (!run) return;
  if (run !== stage.run) {
    Object.assign(stage, { run, readout: {}, explorer: null, consumed: run.length + 1, isOwn: true });
    discardCharts(stage.element);
    fill(stage.element, widgets.waiting({ text: "Loading the model and reading the prompt" }));
  }
  const patches = stream.slice(stage.consumed).split("\n").filter(Boolean).map((line) => JSON.parse(line));
  stage.consumed = Math.max(stage.consumed, stream.length);
  patches.forEach((patch) => applyPatch(stage.readout, patch));
  if (stage.readout.error) return fill(stage.element, problem(stage.readout.error));
  if (!stage.readout.tokens || !patches.length) return;
  if (stage.explorer) stage.explorer.refresh();
  else showReadout(stage.readout);
  if (patches.some((patch) => patch.set?.notes)) discardCharts(stage.notes), fill(stage.notes, draw(stage.readout.notes));
}

function stopStage() {
  if (stage.run) fill(stage.explorer ? stage.notes : stage.element, h("p.j-note", {}, "Stopped."));
}

widgets.readout = (block) => {
  if (!stage.isOwn || stage.example !== state.example) (stage.isOwn = false), showReadout(block.readout);
  stage.example = state.example;
  const onchange = async ({ target }) => {
    try {
      // A file's own notes are never drawn: only this program may write blocks.
      showReadout({ ...(await readSavedReadout(target.files[0])), notes: [] });
      stage.isOwn = true;
    } catch (error) {
      fill(stage.element, problem(error.message));
    }
    target.value = "";
  };
  return h("div.j-stack", {}, stage.element, field("Open a saved readout (it stays in your browser)", h("input", { type: "file", name: "saved", accept: ".json", onchange })));
};
