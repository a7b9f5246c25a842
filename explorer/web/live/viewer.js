// The Live page's viewer. It shows a recorded example until a run or an opened file replaces it.

/** @import { BlockOf } from "../draw.js" */
import { discardCharts } from "../charts.js";
import { field, fill, h, messageOf, problem, progress } from "../dom.js";
import { draw } from "../draw.js";
import { state } from "../router.js";
import { applyPatch, readSavedReadout } from "./loading.js";
import { readoutExplorer } from "./readout.js";

// It outlives the page's redraws, so that a run is not lost to them.
const viewer = h("div.j-stack", { "data-kept": true });
const notes = h("div.j-stack");
/** @type {ReturnType<typeof readoutExplorer> | undefined} */
let explorer;
/** @type {{ name: string, readout: Record<string, any>, consumed: number } | undefined} The latest run, so far. */
let run;
let isOwn = false;
let lastExample = "";

// The menu above the viewer must not name a recorded example while it shows something else.
function markAsOwn() {
  isOwn = true;
  const menu = document.querySelector(".j-view select[name=example]");
  if (!(menu instanceof HTMLSelectElement) || !menu.value) return;
  menu.closest(".j-controls")?.replaceChildren(menu.closest(".j-field") ?? menu);
  menu.prepend(h("option", { value: "", disabled: true }, "None: your own readout is below"));
  menu.value = "";
  menu.addEventListener("change", () => (isOwn = false));
}

/**
 * @param {Py.Readout | undefined} readout
 * @param {Py.Block[]} introduction
 */
function showReadout(readout, introduction = []) {
  discardCharts(viewer);
  explorer = readout && readoutExplorer(readout);
  fill(notes, draw(readout?.notes ?? []));
  fill(viewer, draw(introduction), explorer?.element, notes);
}

/** @param {string} stream All that a run has sent so far: a line that names the run, then one JSON patch per line. */
export function feedRun(stream) {
  const name = stream.slice(0, stream.indexOf("\n"));
  if (!name) return;
  if (name !== run?.name) {
    run = { name, readout: {}, consumed: name.length + 1 };
    explorer = undefined;
    markAsOwn();
    discardCharts(viewer);
    fill(viewer, progress("Loading the model and reading the prompt"));
  }
  const { readout } = run;
  const patches = stream
    .slice(run.consumed)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  run.consumed = Math.max(run.consumed, stream.length);
  patches.forEach((patch) => applyPatch(readout, patch));
  if (!isOwn) return;
  if (readout.error) return fill(viewer, problem(readout.error));
  if (!readout.tokens || !patches.length) return;
  if (explorer) explorer.refresh();
  else showReadout(/** @type {Py.Readout} */ (readout));
  if (!patches.some((patch) => patch.set?.notes)) return;
  discardCharts(notes);
  fill(notes, draw(readout.notes));
}

/** @param {string} why */
export function stopRun(why) {
  if (run && isOwn && !run.readout.risk && !run.readout.error) fill(explorer ? notes : viewer, problem(why));
}

/** @param {{ target: HTMLInputElement }} event */
async function openSaved({ target }) {
  try {
    // A file's own notes are never drawn: only this program may write blocks.
    for (const file of target.files ?? []) showReadout({ ...(await readSavedReadout(file)), notes: [] });
    markAsOwn();
  } catch (error) {
    fill(viewer, problem(messageOf(error)));
  }
  target.value = "";
}

/** @param {BlockOf<"readout">} block */
export function readout(block) {
  const example = [state.example, state.question, state.model, state.emotion].join();
  isOwn &&= example === lastExample;
  lastExample = example;
  if (isOwn) queueMicrotask(markAsOwn);
  else showReadout(block.readout, block.blocks);
  const file = h("input", { type: "file", name: "saved", accept: ".json", onchange: openSaved });
  return h("div.j-stack", {}, viewer, field("Open a saved readout (it stays in your browser)", file));
}
