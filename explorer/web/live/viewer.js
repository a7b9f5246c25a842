// The Live page. It shows a recorded example, or the reader's own readout: a run, or an opened file.

/** @import { BlockOf } from "../draw.js" */
/** @import { Call, Model, RunRequest } from "./model.js" */
import { discardCharts } from "../charts.js";
import { button, fill, h, messageOf, problem, progress, select } from "../dom.js";
import { download } from "../download.js";
import { draw } from "../draw.js";
import { go, remember, state, stateOfUrl } from "../router.js";
import { source } from "../source.js";
import { formatNumber } from "../text.js";
import { editForm, promptForm } from "./forms.js";
import { applyPatch, keepForReload, keptReadout, readSavedReadout } from "./loading.js";
import { requestOf } from "./model.js";
import { readoutExplorer } from "./readout.js";

const OWN = "own";

// These outlive the page's redraws, so that nothing typed or run is lost to them.
const [menu, status, viewer] = [h("span"), h("div"), h("div.j-stack", { "data-kept": true })];
/** @type {{ prompt: ReturnType<typeof promptForm>, edit: ReturnType<typeof editForm> } | undefined} */
let forms;
/** @type {BlockOf<"readout"> | undefined} */
let example;
/** @type {Py.Readout | undefined} */
let own = keptReadout();
let showsOwn = Boolean(own && stateOfUrl().own);
/** @type {ReturnType<typeof readoutExplorer> | undefined} */
let explorer;
/** @type {{ stopper: AbortController, done: Promise<unknown> } | undefined} */
let running;

window.addEventListener("pagehide", () => own && keepForReload(own));

const shown = () => (showsOwn ? own : example?.readout);
const save = button("Save", () => download("readout.json", JSON.stringify(shown()), "application/json"), {
  class: "j-quiet",
  "aria-label": "Save this readout as JSON",
});

function enableControls() {
  const readout = viewer.hasChildNodes() ? shown() : undefined;
  forms?.prompt.enable(readout, Boolean(running));
  save.disabled = !readout?.stop;
}

/** @param {Py.Readout} readout */
const explore = (readout) =>
  readoutExplorer(readout, {
    labels: example?.feature_labels ?? {},
    finished: async () => readout === own && running?.done,
    edit: forms?.edit,
  });

/** @param {string} name */
function choose(name) {
  showsOwn = name === OWN;
  fill(status);
  if (showsOwn) show();
  else go({ page: "live", example: name }, { stay: true });
}

function show() {
  if (!example) return;
  const [readout, { options, value }] = [shown(), example.examples];
  explorer = readout && explore(readout);
  discardCharts(viewer);
  fill(viewer, !showsOwn && draw(example.blocks), explorer?.element);
  const choices = [...(own ? [[OWN, "Your readout"]] : []), ...options];
  fill(menu, Object.assign(select("example", choices, showsOwn ? OWN : value, choose), { ariaLabel: "Readout" }));
  if (state.page === "live") remember({ own: showsOwn ? "1" : null });
  enableControls();
}

/** @param {Py.Readout} readout */
function showOwn(readout) {
  [own, showsOwn] = [readout, true];
  show();
}

function stop() {
  running?.stopper.abort();
  running = undefined;
  enableControls();
}

/**
 * Stream a run onto the page. What is shown stays until the run has something to show, so a refusal loses nothing.
 * @param {Model} model
 * @param {Call} call
 * @param {(fresh: Py.Readout) => Py.Readout} place Gives the readout that holds the new run.
 * @returns {Promise<boolean>} Whether it ran to its end.
 */
async function run(model, call, place = (fresh) => fresh) {
  stop();
  const [fresh, stopper] = [/** @type {Py.Readout} */ ({}), new AbortController()];
  let isPlaced = false;
  fill(status, progress("Loading the model and reading the prompt"));
  /** @param {Py.Patch} patch */
  const onpatch = (patch) => {
    applyPatch(fresh, patch);
    if (!fresh.tokens) return;
    if (!isPlaced) showOwn(place(fresh));
    else if (showsOwn) explorer?.refresh();
    isPlaced = true;
    fill(status, progress(fresh.edited?.stop ? "Running the random controls" : "Answering"));
  };
  const outcome = model.call(call, onpatch, stopper.signal).then(() => "", messageOf);
  running = { stopper, done: outcome };
  enableControls();
  const error = await outcome;
  if (stopper.signal.aborted) return false;
  stop();
  fill(status, error && problem(error));
  return !error;
}

/**
 * The two forms. Follow-ups, comparisons and edits take their settings from the readout that is shown.
 * @param {Model} model
 */
function formsFor(model) {
  /** @type {(change: (base: Py.Readout) => Partial<RunRequest>, place: (base: Py.Readout, fresh: Py.Readout) => Py.Readout) => Promise<boolean>} */
  const vary = async (change, place) => {
    const base = shown();
    if (!base) return false;
    const request = { ...requestOf(base), ...change(base) };
    return run(model, { request, model: base.model }, (fresh) => place(base, fresh));
  };
  /** @type {(base: Py.Readout, fresh: Py.Readout) => Py.Readout} */
  const beside = ({ edited, intervention, ...base }, compared) =>
    // A recorded example may be another model's, whose layers and tokens would not line up.
    base.model === compared.model && base.lens_sha256 === compared.lens_sha256
      ? { ...structuredClone(base), compared }
      : compared;
  const prompt = promptForm(model.offer, {
    run: (call) => run(model, call),
    followUp: (text) =>
      vary(
        ({ prompt, answer, tokens, n_prompt }) => {
          const gap = prompt.prefill && tokens[n_prompt]?.startsWith(" ") ? " " : "";
          const history = [...prompt.history, [prompt.text, prompt.prefill + gap + answer]];
          return { prompt: { ...prompt, text, prefill: "", history }, pins: [] };
        },
        (_, fresh) => fresh,
      ),
    async compare(text) {
      if (!(await vary(({ prompt }) => ({ prompt: { ...prompt, text } }), beside))) return;
      const first = own?.compared?.input_ids[own.compared.n_prompt];
      if (first != null && showsOwn) explorer?.pin(first);
    },
    stop() {
      stop();
      fill(status, problem("Stopped."));
    },
  });
  const edit = editForm(model.offer, (intervention) => {
    vary(
      () => ({ intervention }),
      ({ view, origin }, fresh) => Object.assign(fresh, { view, origin }),
    );
    status.scrollIntoView({ block: "nearest" });
  });
  return { prompt, edit };
}

/**
 * Repeat a trace. If its study's model is on offer, the server runs it as that study did.
 * @param {Model} model
 * @param {Py.Card} card
 */
export async function runTrace(model, card) {
  const { id = "", prompt = "", system = "", context = "", answer = "", reference = "", outcome } = card;
  const score = card.score == null ? "" : `${formatNumber(card.score)} (${card.score_label}; ${card.scored})`;
  const { study } = state;
  await go({ page: "live" });
  const form = (forms ??= formsFor(model)).prompt;
  form.prompt.value = prompt;
  form.use({ system, context });
  fill(viewer);
  fill(menu);
  const finished = await run(model, { ...form.call(), study }, (fresh) => {
    form.use({ system, context, protocol: fresh.protocol, newTokens: String(fresh.max_new_tokens) });
    return Object.assign(fresh, { origin: { id, answer, reference, outcome, score } });
  });
  if (!finished && !viewer.hasChildNodes()) show();
}

/** @param {{ target: HTMLInputElement }} event */
async function openSaved({ target }) {
  const [file] = target.files ?? [];
  try {
    const saved = await readSavedReadout(file, explore);
    stop();
    fill(status);
    showOwn(saved);
  } catch (error) {
    fill(status, problem(messageOf(error)));
    show();
  }
  target.value = "";
}

/** @param {BlockOf<"readout">} block */
export function readout(block) {
  if (source.model) forms ??= formsFor(source.model);
  // The Live tab names no example, and so comes back to the reader's own readout. A link that names one shows it.
  const isDefault = block.examples.value === block.examples.options[0][0];
  showsOwn = Boolean(own && (state.own || (showsOwn && isDefault)));
  example = block;
  show();
  const label = "Open a saved readout (it stays in your browser)";
  const file = h("input", { type: "file", accept: ".json", "aria-label": label, hidden: true, onchange: openSaved });
  const open = button("Open", () => file.click(), { class: "j-quiet", title: label });
  const row = h("div.j-sources", {}, menu, forms?.prompt.settings, h("span", {}, open, file, save));
  return h("div.j-stack.j-live", {}, forms?.prompt.row, row, status, viewer);
}
