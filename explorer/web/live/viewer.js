// The Live page. It shows a recorded example, or the reader's own readout: a run, or an opened file.

/** @import { BlockOf } from "../draw.js" */
/** @import { Source } from "../source.js" */
/** @import { Call, Model, RunCall, RunRequest } from "./model.js" */
import { discardCharts } from "../charts.js";
import { button, fill, h, messageOf, problem, progress, select } from "../dom.js";
import { download } from "../download.js";
import { draw } from "../draw.js";
import { go, remember, state, stateOfUrl } from "../router.js";
import { source } from "../source.js";
import { origin } from "./findings.js";
import { compareForm, editForm, promptForm } from "./forms.js";
import { keepForReload, keptFromReload } from "./kept.js";
import { applyPatch, readSavedReadout } from "./loading.js";
import { requestOf } from "./model.js";
import { likeness, modelName, originOf } from "./origin.js";
import { dropUnfinishedLenses, hasPrompt, isWhole, lensesOf, panesOf } from "./panes.js";
import { chosenPins, MAX_PINS } from "./pinning.js";
import { readoutExplorer } from "./readout.js";

const [OWN, PREVIOUS] = ["own", "previous"];
const kept = keptFromReload();

// These outlive the page's redraws, so that nothing typed or run is lost to them.
const [menu, status, viewer] = [h("span"), h("div"), h("div.j-stack", { "data-kept": true })];
/** @type {ReturnType<typeof formsFor> | undefined} */
let forms;
/** @type {BlockOf<"readout"> | undefined} */
let example;
/** @type {Py.Readout | undefined} */
let own = kept.readout;
/** @type {Py.Readout | undefined} The readout that the last new prompt took the place of. */
let previous;
let showsOwn = Boolean(own && stateOfUrl().own);
/** @type {ReturnType<typeof readoutExplorer> | undefined} */
let explorer;
/** @type {{ stopper: AbortController, isShown: boolean, isNewPrompt: boolean, earlyAnswer: string, done: Promise<unknown>, tidy: () => void } | undefined} */
let running;
/** @type {{ call: RunCall, study: string, card: Py.Card } | undefined} The trace that was brought here from its card. */
let repeated;
/** @type {{ origin?: Py.Origin } | undefined} Set while the prompt has no readout, and any other would mislead. */
let blank;

window.addEventListener("pagehide", () => {
  stop();
  keepForReload(own, forms?.prompt.prompt.value ?? kept.typed);
});

const shown = () => (blank ? undefined : showsOwn ? own : example?.readout);
const save = button("Save this readout", () => download("readout.json", JSON.stringify(shown()), "application/json"), {
  class: "j-quiet",
});

function enableControls() {
  const readout = shown();
  forms?.prompt.enable(showsOwn ? readout : undefined, Boolean(running));
  save.disabled = !readout || !panesOf(readout).every(({ run }) => isWhole(run));
  viewer.classList.toggle("j-earlier", Boolean(readout && running && !running.isShown));
}

/** @param {Py.Readout} readout */
const explore = (readout) =>
  readoutExplorer(readout, {
    labels: example?.feature_labels ?? {},
    finished: async () => readout === own && running?.done,
    forms,
  });

/** @param {string} name */
function choose(name) {
  if (name === PREVIOUS) {
    stop();
    [own, previous] = [previous, own];
  }
  [showsOwn, blank] = [name === OWN || name === PREVIOUS, undefined];
  fill(status);
  if (showsOwn) show();
  else go({ page: "live", example: name }, { stay: true });
}

function show() {
  if (!example) return;
  const [readout, { options, value }] = [shown(), example.examples];
  explorer = readout && explore(readout);
  discardCharts(viewer);
  if (blank) fill(viewer, blank.origin && origin(blank.origin));
  else fill(viewer, !showsOwn && draw(example.blocks), explorer?.element);
  const choices = options.map(([name, title]) => [name, `Example: ${title}`]);
  if (previous) choices.unshift([PREVIOUS, "Your previous readout"]);
  if (own) choices.unshift([OWN, "Your readout"]);
  if (blank) choices.unshift(["", "Choose a readout"]);
  const chosen = blank ? "" : showsOwn ? OWN : value;
  fill(menu, Object.assign(select("example", choices, chosen, choose), { ariaLabel: "Readout" }));
  if (state.page === "live") remember({ own: showsOwn ? "1" : null });
  enableControls();
}

/** @param {Py.Readout} readout */
function showOwn(readout) {
  [own, showsOwn, blank] = [readout, true, undefined];
  show();
}

/**
 * Show no readout, since none belongs to the prompt in the box. The earlier ones stay in the menu.
 * @param {Py.Origin} [origin] The trace that the prompt is from.
 */
function putAside(origin) {
  blank = { origin };
  show();
}

function stop() {
  const stopped = running;
  running = undefined;
  stopped?.stopper.abort();
  stopped?.tidy();
  enableControls();
}

/**
 * Stream a run onto the page. What is shown stays until the run has something to show, so a refusal loses nothing.
 * @param {Model} model
 * @param {Call} call
 * @param {(fresh: Py.Readout) => Py.Readout} place Gives the readout that holds the new run.
 * @param {boolean} isNewPrompt False if the run only varies the readout that is shown.
 * @returns {Promise<boolean>} Whether it ran to its end.
 */
async function run(model, call, place, isNewPrompt = true) {
  stop();
  const [fresh, stopper] = [/** @type {Py.Readout} */ ({}), new AbortController()];
  const before = { own, showsOwn };
  // A follow-up, a second prompt or an edit that did not finish goes, and leaves what it was added to.
  const tidy = () => {
    if (!thisRun.isShown) return;
    const hasEnded = call.request.intervention ? fresh.intervention : fresh.stop && lensesOf(fresh).length;
    if (!hasEnded && !isNewPrompt) ({ own, showsOwn } = before);
    else if (!hasEnded || isWhole(fresh)) return;
    else dropUnfinishedLenses(fresh);
    show();
  };
  /** @param {Py.Patch} patch */
  const onpatch = (patch) => {
    applyPatch(fresh, patch);
    if (model.answersFirst) thisRun.earlyAnswer = fresh.answer ?? "";
    fill(status, !hasPrompt(fresh) && earlyAnswer(thisRun.earlyAnswer), progress(stageOf(fresh)));
    if (!hasPrompt(fresh)) return;
    if (!thisRun.isShown) {
      thisRun.isShown = true;
      if (isNewPrompt && own?.stop) previous = own;
      showOwn(place(fresh));
    } else if (showsOwn) explorer?.refresh();
    enableControls();
  };
  fill(status, progress(stageOf(fresh)));
  const thisRun = {
    stopper,
    isShown: false,
    isNewPrompt,
    earlyAnswer: "",
    tidy,
    done: model
      .call(call, onpatch, stopper.signal, (step) => fill(status, step && progress(step)))
      .then(() => "", messageOf),
  };
  running = thisRun;
  enableControls();
  const error = await thisRun.done;
  if (stopper.signal.aborted) return false;
  stop();
  fill(status, error && problem(error));
  return !error;
}

/**
 * The answer as it streams in, until the grid is ready to show it.
 * @param {string} text
 */
const earlyAnswer = (text) =>
  text && h("div.j-turn.j-early-answer", {}, h("span.j-note", {}, "Answer"), h("div.j-strong", {}, text));

/**
 * What a run is doing, in a few words.
 * @param {Py.Readout} fresh The run so far.
 */
function stageOf(fresh) {
  const latest = fresh.edited ?? fresh;
  if (!latest.tokens) return "Loading the model and reading the prompt";
  if (!latest.tokens.length) return "Answering";
  if (latest.tokens.length < latest.n_prompt) return `Read ${latest.tokens.length} of ${latest.n_prompt} tokens`;
  if (!latest.stop) return "Answering";
  // The logit lens is always the last to be read.
  return fresh.edited && lensesOf(latest).includes("logit") ? "Running the random controls" : "Adding the other lenses";
}

/**
 * The name under which a model is on offer here, if it is.
 * @param {Model} model
 * @param {string} wanted
 */
const offered = (model, wanted) => model.offer.models.find((name) => name && modelName(name) === modelName(wanted));

/**
 * Run the form's prompt. If that is still the question of the trace that was brought here, the run repeats the trace.
 * @param {Model} model
 * @param {ReturnType<typeof promptForm>} form
 */
function runPrompt(model, form) {
  const call = form.call();
  const trace = JSON.stringify(call.request.prompt) === JSON.stringify(repeated?.call.request.prompt) && repeated;
  if (!trace) {
    if (blank) putAside();
    return run(model, call, (fresh) => fresh);
  }
  // Until the reader changes a setting, the server chooses the model and the protocol from the trace's study.
  const study = JSON.stringify(call) === JSON.stringify(trace.call) ? trace.study : "";
  return run(model, { ...call, study }, (fresh) => {
    if (study) {
      const [{ system, context }, { response }] = [fresh.prompt, call.request];
      const [protocol, newTokens] = [fresh.protocol, String(fresh.max_new_tokens)];
      form.use({ system, context, response, protocol, newTokens, model: offered(model, fresh.model) });
      trace.call = form.call();
    }
    const origin = { ...originOf(trace.card), likeness: likeness(trace.card, fresh) };
    // The page opens on the lens of the card's heatmap.
    const { lens } = trace.card.made_with;
    return Object.assign(fresh, { origin }, lens && { view: { lens, hides_detail: true } });
  });
}

/**
 * The forms. Follow-ups, comparisons and edits take their settings from the readout that is shown.
 * @param {Model} model
 */
function formsFor(model) {
  /** @type {(base: Py.Readout, changes: Partial<RunRequest>, place: (fresh: Py.Readout) => Py.Readout) => Promise<boolean>} */
  const vary = (base, changes, place) => {
    // Another pane also follows the first token of this one's answer, if there is room. A later turn has its own.
    const every = Object.keys(base.pins);
    const isLaterTurn = (changes.prompt ?? base.prompt).history.length > base.prompt.history.length;
    const awaited = [...(explorer?.awaited ?? [])];
    const request = requestOf(base, isLaterTurn || every.length + awaited.length > MAX_PINS ? chosenPins(base) : every);
    request.pins.push(...awaited);
    return run(model, { request: { ...request, ...changes }, model: base.model }, place, false);
  };
  /** @type {(first: Py.Readout, second: Py.Readout) => boolean} A recorded example may be another model's. */
  const linesUp = (first, second) => first.model === second.model && first.lens_sha256 === second.lens_sha256;

  const prompt = promptForm(model.offer, {
    run: () => runPrompt(model, prompt),
    enter() {
      if (prompt.followUp.hidden || !own?.prompt.history.length) return void runPrompt(model, prompt);
      fill(
        status,
        h("p.j-note", { role: "status" }, "Press Enter again to follow up, or Run to start a new conversation."),
      );
      prompt.followUp.focus();
    },
    followUp(text) {
      const [view, base] = [shown()?.view, explorer?.selected()];
      if (!view || !base) return;
      const { prompt, answer, tokens, n_prompt } = base;
      const gap = prompt.prefill && tokens[n_prompt]?.startsWith(" ") ? " " : "";
      const history = [...prompt.history, [prompt.text, prompt.prefill + gap + answer]];
      vary(base, { prompt: { ...prompt, text, prefill: "", history } }, (fresh) =>
        Object.assign(fresh, { view: { ...view, offset: 0, pane: undefined } }),
      );
    },
    stop() {
      const { isShown, isNewPrompt, earlyAnswer: answer } = running ?? {};
      stop();
      if (isNewPrompt && !isShown && !blank) putAside();
      if (isShown || (!isNewPrompt && !answer)) fill(status, problem("Stopped."));
      else if (answer) fill(status, earlyAnswer(answer), problem("Stopped before the grid was ready."));
      else fill(status, problem("Stopped before the first token."));
    },
  });
  prompt.prompt.value = kept.typed;
  const compare = compareForm(async (text) => {
    const first = shown();
    if (!first) return;
    const finished = await vary(first, { prompt: { ...first.prompt, text } }, (second) =>
      linesUp(first, second) ? { ...structuredClone(first), compared: second } : second,
    );
    if (!finished || !own?.compared || !showsOwn) return;
    // Pin the second answer's first token. It is read from the output row, as `input_ids` lacks an answer's last token.
    const [grid] = Object.values(own.compared.lenses);
    explorer?.pin(grid.top_ids[own.compared.n_prompt - 1][own.compared.layers.length - 1][0]);
  });
  const edit = editForm(model.offer, (intervention) => {
    const [whole, base] = [shown(), explorer?.selected()];
    if (!whole || !base) return;
    // The model's own answer can be generated again. For any other given answer, the edit is refused.
    const response = base.given && !base.given.is_own ? base.answer : undefined;
    vary(base, { intervention, response }, (fresh) => {
      if (!linesUp(whole, fresh)) return fresh;
      const copy = structuredClone(whole);
      if (base !== whole) return { ...copy, compared: fresh };
      return Object.assign(fresh, { view: copy.view, origin: copy.origin, compared: copy.compared });
    });
    status.scrollIntoView({ block: "nearest" });
  });
  return { prompt, edit, compare };
}

/**
 * Bring a trace here. If its study's model is on offer, it is run as that study ran it.
 * @param {Model} model
 * @param {Py.Card} card
 * @param {string} response The stored answer, to read it. Empty to have the model answer afresh.
 */
async function runTrace(model, card, response) {
  const { prompt = "", system = "", context = "", made_with: made } = card;
  const name = offered(model, made.model ?? "");
  const protocol = name && model.offer.protocols.find((each) => each === made.protocol);
  const study = state.study ?? "";
  await go({ page: "live" });
  const form = (forms ??= formsFor(model)).prompt;
  form.prompt.value = prompt;
  form.use({ system, context, response, model: name, protocol, newTokens: made.max_new_tokens?.toString() });
  // What the trace brought belongs to its own question.
  form.prompt.oninput = () => {
    const settings = { ...form.values(), response: "" };
    const putBack = button("Put them back", () => [form.use(settings), fill(status)], { class: "j-quiet" });
    form.use({});
    form.prompt.oninput = null;
    if (!running) fill(status, h("p.j-note", {}, "The trace's context and settings are cleared. ", putBack));
  };
  repeated = { call: form.call(), study, card };
  putAside(originOf(card));
  await runPrompt(model, form);
}

/**
 * What a host that has a model adds to its source.
 * @param {Model} model
 * @returns {Pick<Source, "runLive" | "model">}
 */
export const withModel = (model) => ({ model, runLive: (card, response) => runTrace(model, card, response) });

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
  if (!isDefault && block.examples.value !== example?.examples.value) blank = undefined;
  example = block;
  show();
  const label = "Open a saved readout (it stays in your browser)";
  const file = h("input", { type: "file", accept: ".json", "aria-label": label, hidden: true, onchange: openSaved });
  const open = button("Open a file", () => file.click(), { class: "j-quiet", title: label });
  const files = h("span.j-files", {}, open, file, save, source.model?.storage);
  // Without a model, opening a file is the only way to a readout of one's own, so it comes first.
  const row = h("div.j-sources", {}, menu, forms ? forms.prompt.settings : files);
  const prompt =
    forms?.prompt.row ??
    (source.whyNoModel ? problem(source.whyNoModel) : draw([{ type: "needsApp", what: "Running a new prompt" }]));
  return h("div.j-stack.j-live", {}, prompt, row, source.model?.notice, status, viewer, forms && files);
}
