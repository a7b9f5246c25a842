// The widgets of the general blocks: text, layout, controls and tables. Each is named after its block.

/** @import { BlockOf } from "./draw.js" */
/** @import { State } from "./source.js" */
import { figure, moveCursor } from "./charts.js";
import { onClicker } from "./clicker.js";
import { button, field, fill, h, progress, scroller, select, tableOf, withProgress } from "./dom.js";
import { download as saveFile, downloadCsv } from "./download.js";
import { draw } from "./draw.js";
import { go, linkTo, remember, state, stateOfUrl, urlOf, withoutScoreUnits } from "./router.js";
import { source } from "./source.js";
import { spans } from "./text.js";

/** @type {Set<string>} */
const openFolds = new Set();

/** @param {BlockOf<"text">} block */
export function text(block) {
  return h(`p.j-${block.style}`, {}, spans(block.text));
}

/** @param {BlockOf<"heading">} block */
export function heading(block) {
  return h("h2", {}, spans(block.text));
}

/** @param {BlockOf<"list">} block */
export function list(block) {
  return h(
    "ul.j-list",
    {},
    block.items.map((item) => h("li", {}, spans(item))),
  );
}

/** @param {BlockOf<"columns">} block */
export function columns(block) {
  return h("div.j-columns", {}, draw(block.blocks));
}

/** @param {BlockOf<"stack">} block */
export function stack(block) {
  return h("div.j-stack", {}, draw(block.blocks));
}

/** @param {BlockOf<"row">} block */
export function row(block) {
  return h("div.j-controls", {}, draw(block.blocks));
}

/** @param {BlockOf<"download">} block */
export function download(block) {
  const status = h("span");
  async function save() {
    const file = await withProgress(status, "Preparing the file", () => fileOf(block), "The download failed. ");
    if (!file) return;
    fill(status);
    saveFile(file.name, file.content, file.mime);
  }
  return h("span.j-buttons", {}, button(block.label, save), status);
}

/**
 * @param {Py.Download} block
 * @returns {Promise<Py.Download>}
 */
async function fileOf(block) {
  if (!block.view) return block;
  const { blocks, error } = await source.view(block.view);
  const last = blocks.at(-1);
  if (last?.type === "download") return last;
  if (!blocks.some(({ type }) => type === "waiting")) throw new Error(error ?? "There is no such file here.");
  return fileOf(block);
}

/** @param {BlockOf<"waiting">} block */
export function waiting(block) {
  return progress(block.text);
}

/** @param {BlockOf<"needsApp">} block */
export function needsApp({ what }) {
  const where = source.appUrl
    ? h("a", { href: source.appUrl + urlOf(stateOfUrl()) }, "Open this page in the app.")
    : ["Run ", h("span.j-code", {}, "python app.py"), " from the project's source to start the app."];
  return h("p.j-warning", {}, `${what} needs Python, and this site has no server. `, where);
}

/** @param {BlockOf<"fold">} block */
export function fold(block) {
  /** @type {(event: { target: HTMLDetailsElement }) => void} */
  const ontoggle = ({ target }) => openFolds[target.open ? "add" : "delete"](block.title);
  const body = h("div.j-stack", {}, draw(block.blocks));
  return h(
    "details.j-fold",
    { open: block.open || openFolds.has(block.title), ontoggle, "data-anchor": block.anchor || null },
    h("summary", {}, block.title),
    body,
  );
}

/** @param {BlockOf<"controls">} block */
export function controls(block) {
  /** @type {(choice: Py.Choice, value: string) => void} */
  const pick = (choice, value) => {
    /** @type {State} */
    const kept = choice.resets.includes("*") ? { page: state.page, section: state.section } : { ...state };
    for (const name of choice.resets) delete kept[name];
    const isRescaled = ["score", "scorer", "group"].includes(choice.name);
    go({ ...(isRescaled ? withoutScoreUnits(kept) : kept), [choice.name]: value, trace: null }, { stay: true });
  };
  const fields = block.choices.map((c) =>
    field(
      c.label,
      select(c.name, c.options, c.value, (value) => pick(c, value)),
    ),
  );
  return fields.length ? h("div.j-controls", {}, fields) : null;
}

/** @param {BlockOf<"buttons">} block */
export function buttons(block) {
  /** @param {(typeof block.items)[number]} item */
  const item = ([label, to]) =>
    linkTo(to, { class: "j-button", "data-focus": label, "aria-current": label === block.current && "true" }, label);
  return h("div.j-buttons", { role: "group", "aria-label": block.label || null }, block.items.map(item));
}

/** @param {BlockOf<"stats">} block */
export function stats(block) {
  /** @param {(typeof block.items)[number]} item */
  const item = ([name, value, detail]) =>
    h(
      "div",
      {},
      h("dt", {}, name),
      h(/^[a-z ]+$/.test(value) ? "dd.j-value.j-undefined" : "dd.j-value", {}, value),
      h("dd", {}, spans(detail)),
    );
  return h("dl.j-stats", {}, block.items.map(item));
}

/** @param {BlockOf<"table">} block */
export function table(block) {
  const rows = block.rows.map((cells) => cells.map(spans));
  const table = tableOf(block.prose ? "table.j-wordy" : "table", block.header, rows);
  const save =
    block.csv.length > 0 &&
    button("CSV", () => downloadCsv(block.title, block.csv), {
      class: "j-quiet",
      "aria-label": `Download as CSV: ${block.title}`,
    });
  const caption = block.title && h("div.j-caption", {}, h("span", {}, block.title), save);
  return h("div.j-table", {}, caption, scroller(block.title || "Counts", table));
}

/** @param {BlockOf<"slider">} block */
export function slider(block) {
  const chart = figure(block.figure);
  const [shown, output] = [h("div.j-stack", { "aria-live": "polite" }), h("output")];
  /** @param {number} index */
  const show = (index) => {
    const frame = block.frames[index];
    fill(output, `${frame.value}%`);
    input.setAttribute("aria-valuetext", `${frame.value}%`);
    fill(shown, draw(frame.blocks));
    moveCursor(chart, frame.points);
  };
  /** @param {unknown} value */
  const indexOf = (value) => block.frames.findIndex((frame) => String(frame.value) === String(value));
  const start = indexOf(state[block.name]) < 0 ? indexOf(block.stops[0]) : indexOf(state[block.name]);
  /** @type {HTMLInputElement} */
  const input = h("input", {
    type: "range",
    name: block.name,
    "data-focus": block.name,
    min: 0,
    max: block.frames.length - 1,
    value: start,
    oninput: () => show(input.valueAsNumber),
    onchange: () => remember({ [block.name]: String(block.frames[input.valueAsNumber].value) }),
  });
  show(start);
  // The stops run from the start of the slider's story to its end, which may be from right to left.
  const stops = block.stops.map(indexOf);
  onClicker(input, (direction) => {
    const sign = direction * Math.sign(stops[stops.length - 1] - stops[0]);
    const ahead = stops.filter((stop) => sign * (stop - input.valueAsNumber) > 0);
    if (!ahead.length) return;
    return () => {
      input.valueAsNumber = sign > 0 ? Math.min(...ahead) : Math.max(...ahead);
      for (const name of ["input", "change"]) input.dispatchEvent(new Event(name));
    };
  });
  return h("div.j-stack", {}, h("label.j-slider", {}, h("span", {}, block.label, ": ", output), input), shown, chart);
}
