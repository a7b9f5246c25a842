// The Live page's stage. It shows a recorded example until a run or an opened file replaces it.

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

const stage = { element: h("div.j-stack"), readout: null, explorer: null, notes: h("div.j-stack"), consumed: 0, run: null, isOwn: false };

// The menu above the stage must not name a recorded example while it shows something else.
function markAsOwn() {
  stage.isOwn = true;
  const menu = document.querySelector(".j-view select[name=example]");
  if (!menu || !menu.value) return;
  menu.closest(".j-controls").replaceChildren(menu.closest(".j-field"));
  menu.prepend(h("option", { value: "", disabled: true }, "None: your own readout is below"));
  menu.value = "";
  menu.addEventListener("change", () => (stage.isOwn = false));
}

function showReadout(readout, introduction = []) {
  discardCharts(stage.element);
  stage.explorer = readout && readoutExplorer(readout);
  fill(stage.notes, draw(readout?.notes ?? []));
  fill(stage.element, draw(introduction), stage.explorer?.element, stage.notes);
}

// `stream` is everything that a run has sent so far: a line that names the run, then one JSON patch per line.
function feedStage(stream) {
  const run = stream.slice(0, stream.indexOf("\n"));
  if (!run) return;
  if (run !== stage.run) {
    Object.assign(stage, { run, readout: {}, explorer: null, consumed: run.length + 1 });
    markAsOwn();
    discardCharts(stage.element);
    fill(stage.element, widgets.waiting({ text: "Loading the model and reading the prompt" }));
  }
  const patches = stream.slice(stage.consumed).split("\n").filter(Boolean).map((line) => JSON.parse(line));
  stage.consumed = Math.max(stage.consumed, stream.length);
  patches.forEach((patch) => applyPatch(stage.readout, patch));
  if (!stage.isOwn) return;
  if (stage.readout.error) return fill(stage.element, problem(stage.readout.error));
  if (!stage.readout.tokens || !patches.length) return;
  if (stage.explorer) stage.explorer.refresh();
  else showReadout(stage.readout);
  if (patches.some((patch) => patch.set?.notes)) discardCharts(stage.notes), fill(stage.notes, draw(stage.readout.notes));
}

function stopStage(why) {
  const isFinished = stage.readout?.risk || stage.readout?.error;
  if (stage.run && stage.isOwn && !isFinished) fill(stage.explorer ? stage.notes : stage.element, problem(why));
}

widgets.readout = (block) => {
  const example = [state.example, state.question, state.model, state.emotion].join();
  if (stage.isOwn && stage.example === example) queueMicrotask(markAsOwn);
  else (stage.isOwn = false), showReadout(block.readout, block.blocks);
  stage.example = example;
  const onchange = async ({ target }) => {
    try {
      // A file's own notes are never drawn: only this program may write blocks.
      showReadout({ ...(await readSavedReadout(target.files[0])), notes: [] });
      markAsOwn();
    } catch (error) {
      fill(stage.element, problem(error.message));
    }
    target.value = "";
  };
  return h("div.j-stack", {}, stage.element, field("Open a saved readout (it stays in your browser)", h("input", { type: "file", name: "saved", accept: ".json", onchange })));
};
