// The form for a visitor's own file. Python reads the file and proposes the columns, on a server or in a worker.

import { button, field, fill, h, keepingFocus, messageOf, problem, progress, select } from "./dom.js";
import { download } from "./download.js";
import { go } from "./router.js";

/**
 * @typedef {Py.FileForm["chosen"]} Chosen
 * @typedef {object} FileHost
 * @property {(file: File, report: (step: string) => void) => Promise<Py.FileForm>} send
 * @property {(chosen: Chosen) => Promise<Py.FileForm>} open
 * @property {() => Promise<object>} results
 * @property {() => Promise<Py.FileForm | null>} [form] The file that it still holds from before a reload.
 */

const LABELS = {
  label: "Label column",
  scores: "Scores: higher is likelier wrong",
  confidences: "Confidences: higher is likelier right",
  answer: "The model's answer",
  truth: "The right answer",
  slice: "Task or kind of question",
  controls: "Also hold fixed",
  by: "Group results by",
  cluster: "Rows share a question if equal in",
};

/**
 * Choices are kept for this tab, so that a reload or a corrected file does not lose them.
 * @param {Py.FileForm} form
 */
const storageKey = (form) => `jspaceChoices ${JSON.stringify([form.name, form.columns])}`;

/**
 * @param {Py.FileForm} form
 * @param {Chosen} chosen
 * @param {(part: string, names: string[]) => void} choose
 */
function columnFields(form, chosen, choose) {
  const options = form.columns.map((name) => [name, name]);
  /** @param {keyof typeof LABELS} part */
  const one = (part) =>
    field(
      LABELS[part],
      select(part, [["", "(none)"], ...options], chosen[part]?.[0] ?? "", (name) => choose(part, name ? [name] : [])),
    );
  /** @param {keyof typeof LABELS} part */
  const several = (part) => {
    const names = chosen[part] ?? [];
    const others = options.filter(([name]) => !names.includes(name));
    const menu = select(part, [["", "Add a column…"], ...others], "", (name) => choose(part, [...names, name]));
    const chips = names.map((name) =>
      button(
        `${name} ×`,
        () =>
          choose(
            part,
            names.filter((other) => other !== name),
          ),
        { "aria-label": `Remove ${name}` },
      ),
    );
    return h("div.j-several", {}, field(LABELS[part], menu), chips.length > 0 && h("div.j-buttons", {}, chips));
  };
  /** @type {(value: string, label: string) => HTMLElement} */
  const meaning = (value, label) => {
    const attributes = { name: "meaning", checked: chosen.meaning?.[0] === value, "data-focus": value };
    return h(
      "label.j-check",
      {},
      h("input", { type: "radio", ...attributes, onchange: () => choose("meaning", [value]) }),
      label,
    );
  };
  const meanings = [meaning("wrong", "a wrong answer"), meaning("correct", "a right answer")];
  return [
    h(
      "div.j-parts",
      {},
      one("label"),
      h("fieldset", {}, h("legend", {}, "In that column, 1, true or yes means"), meanings),
      several("scores"),
      several("confidences"),
    ),
    h("p.j-note", {}, "Optional. Each column below lets the audit check for one more shortcut."),
    h("div.j-parts", {}, one("answer"), one("truth"), one("slice"), several("controls"), one("by"), one("cluster")),
  ];
}

/**
 * @param {Py.FormSettings} settings
 * @param {FileHost} host
 */
export function uploadForm(settings, host) {
  const [status, details] = [h("div.j-stack", { "aria-live": "polite" }), h("div.j-stack")];
  let latest = 0;

  /**
   * @param {string} step
   * @param {(report: (step: string) => void) => Promise<Py.FileForm>} request
   */
  async function ask(step, request) {
    const mine = ++latest;
    /** @param {string} text */
    const report = (text) => mine === latest && fill(status, progress(text));
    report(step);
    status.scrollIntoView({ block: "nearest" });
    const reply = await request(report).catch(messageOf);
    if (mine !== latest) return;
    if (typeof reply === "string") return fill(status, problem(reply));
    show(reply);
    return reply;
  }

  /** @param {Chosen} chosen */
  async function open(chosen) {
    const form = await ask("Reading the columns", () => host.open(chosen));
    if (form && !form.problem && document.body.dataset.page === "upload") go({ page: "confounds", study: "upload" });
  }

  /** @param {File | undefined} file */
  async function send(file) {
    if (!file) return;
    fill(details);
    const isTaken =
      file.size <= settings.max_bytes && settings.suffixes.some((end) => file.name.toLowerCase().endsWith(end));
    const refuse = () => Promise.reject(new Error(`${file.name} ${settings.refusal}`));
    return ask(`Reading ${file.name}`, isTaken ? (report) => host.send(file, report) : refuse);
  }

  async function tryExample() {
    const response = await fetch(settings.example_url).catch(() => null);
    if (!response?.ok) return fill(status, problem("Could not load the example. Reload the page to try again."));
    const form = await send(new File([await response.blob()], settings.example_url.replace(/.*\//, "")));
    if (!form) return;
    sessionStorage.removeItem(storageKey(form));
    open(settings.example_choices);
  }

  async function saveResults() {
    const results = await host.results().catch(messageOf);
    if (typeof results === "string") fill(status, problem(results));
    else download("audit.json", JSON.stringify(results), "application/json");
  }

  /** @param {Py.FileForm} form */
  function show(form) {
    fill(
      status,
      h("p.j-strong", {}, form.summary),
      form.problem && problem(form.problem),
      form.notes.map((note) => h("p.j-note", {}, note)),
    );
    /** @type {Chosen} */
    const chosen = JSON.parse(sessionStorage.getItem(storageKey(form)) ?? "null") ?? form.chosen;
    /** @type {(part: string, names: string[]) => void} */
    const choose = (part, names) => {
      chosen[part] = names;
      sessionStorage.setItem(storageKey(form), JSON.stringify(chosen));
      keepingFocus(draw);
    };
    const actions = [
      button("Open as a study", () => open(chosen), { class: "j-button j-primary" }),
      form.state === "open" && button("Download the results as JSON", saveResults),
    ];
    const draw = () =>
      fill(details, form.columns.length > 0 && columnFields(form, chosen, choose), h("div.j-buttons", {}, actions));
    draw();
  }

  /** @param {{ target: HTMLInputElement }} event */
  const onchange = ({ target }) => {
    send(target.files?.[0]);
    target.value = "";
  };
  // The input covers the whole area, so the browser itself takes a dropped file.
  const drop = h(
    "label.j-drop",
    {},
    h("span.j-strong", {}, "Drop a file here, or choose one"),
    h("input", { type: "file", onchange }),
  );
  const example = h(
    "div.j-buttons",
    {},
    button("Try an example", tryExample),
    h(
      "span.j-note",
      {},
      "Real answers by SmolLM2, scored by a probe. ",
      h("a", { href: settings.example_url, download: true }, "See the file"),
    ),
  );
  host.form?.().then(
    (form) => form && !latest && show(form),
    () => {},
  );
  return uploadSection(h("p.j-prose", {}, settings.introduction), drop, example, status, details);
}

/**
 * It stays in the page, and shows only on its own tab.
 * @param {HTMLElement[]} parts
 */
export const uploadSection = (...parts) =>
  h("section.j-root.j-stack", { id: "j-upload", "aria-label": "Your file" }, parts);
