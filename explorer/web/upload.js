// The form for a visitor's own file. Python reads the file and proposes the columns, on a server or in a worker.

/** @import { Chosen } from "./upload_fields.js" */
import { button, fill, h, keepingFocus, messageOf, problem, withProgress } from "./dom.js";
import { download } from "./download.js";
import { go, linkTo } from "./router.js";
import { columnFields, directionOf, gradeFields, withDirection } from "./upload_fields.js";

/**
 * @typedef {(step: string) => void} Report
 * @typedef {object} FileHost
 * @property {(file: File, report: Report) => Promise<Py.FileForm>} send
 * @property {(file: File, report: Report) => Promise<Py.FileForm>} join Adds a second file. One with no name removes it.
 * @property {(chosen: Chosen, report: Report) => Promise<Py.FileForm>} open
 * @property {() => Promise<object>} results
 * @property {() => Promise<Py.FileForm | null>} [form] The file that it still holds from before a reload.
 */

const RESULTS = { page: "datasets", study: "upload" };

/**
 * Choices are kept for this tab, so that a reload or a corrected file does not lose them.
 * @param {Py.FileForm} form
 */
const storageKey = (form) => `jspaceChoices ${JSON.stringify([form.name, form.files, form.grade_question])}`;

/** @param {Chosen} chosen Equal choices give equal text, whichever fields were touched and in what order. */
const canonical = (chosen) =>
  JSON.stringify(
    Object.entries(chosen)
      .filter(([, names]) => names.some(Boolean))
      .sort(),
  );

/**
 * The input covers the whole label, so the browser itself takes a dropped file.
 * @type {(tag: string, text: string, take: (file: File) => void) => HTMLElement}
 */
function filePicker(tag, text, take) {
  /** @param {{ target: HTMLInputElement }} event */
  const onchange = ({ target }) => {
    if (target.files?.[0]) take(target.files[0]);
    target.value = "";
  };
  return h(tag, {}, h("span", {}, text), h("input", { type: "file", onchange }));
}

/**
 * @param {Py.FormSettings} settings
 * @param {FileHost} host
 */
export function uploadForm(settings, host) {
  const [status, details] = [h("div.j-stack", { "aria-live": "polite" }), h("div.j-stack")];

  /**
   * @param {string} step
   * @param {(report: Report) => Promise<Py.FileForm>} request
   */
  async function ask(step, request) {
    const replying = withProgress(status, step, request);
    status.scrollIntoView({ block: "nearest" });
    const reply = await replying;
    if (!reply) return;
    show(reply);
    status.scrollIntoView({ block: "nearest" });
    return reply;
  }

  /** @param {Chosen} chosen */
  async function open(chosen) {
    const form = await ask("Reading the columns", (report) => host.open(chosen, report));
    if (form && !form.problem && !form.inverted.length && document.body.dataset.page === "upload") go(RESULTS);
  }

  /** @type {(file: File, to?: FileHost["send"]) => ReturnType<typeof ask>} */
  function send(file, to = host.send) {
    const isTaken =
      file.size <= settings.max_bytes && settings.suffixes.some((end) => file.name.toLowerCase().endsWith(end));
    const refuse = () => Promise.reject(new Error(`${file.name} ${settings.refusal}`));
    return ask(`Reading ${file.name}`, isTaken ? (report) => to(file, report) : refuse);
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

  /** @type {(form: Py.FileForm, turn: () => void) => HTMLElement} */
  function offerToTurn({ inverted, unclear }, turn) {
    const [verb, them] = inverted.length > 1 ? ["rank", "them"] : ["ranks", "it"];
    const finding = `${inverted.join(", ")} ${verb} right answers as riskier than wrong ones.`;
    const advice = `Turn ${them} round only if you chose the wrong direction, and check what your label means first.`;
    const weak = `Ticked the same way but with no clear direction, and so turned too: ${unclear.join(", ")}.`;
    const keep = linkTo(RESULTS, { class: "j-button" }, `Keep ${them}, and see the results`);
    return h(
      "div.j-stack",
      {},
      problem(`${finding} ${advice}`),
      unclear.length > 0 && h("p.j-note", {}, weak),
      h("div.j-buttons", {}, button(`Turn ${them} round`, turn), keep),
    );
  }

  /** @param {Py.FileForm} form */
  function show(form) {
    /** @type {Chosen} */
    const chosen = JSON.parse(sessionStorage.getItem(storageKey(form)) ?? "null") ?? structuredClone(form.chosen);
    const actions = h("div.j-buttons");
    const drawActions = () => {
      // The results are those of the choices that were opened, so they are offered only while the form shows those.
      const isOpen = form.opened && canonical(form.opened) === canonical(chosen);
      fill(
        actions,
        button("Open as a study", () => open(chosen), { class: "j-button j-primary" }),
        isOpen && button("Download the results as JSON", saveResults),
        form.opened &&
          !isOpen &&
          h("span.j-note", {}, "The other pages show your earlier choices until you open these."),
      );
    };
    /** @param {Chosen} changes */
    const record = (changes) => {
      sessionStorage.setItem(storageKey(form), JSON.stringify(Object.assign(chosen, changes)));
      drawActions();
    };
    /** @param {Chosen} changes */
    const choose = (changes) => {
      record(changes);
      keepingFocus(drawFields);
    };
    const turn = () => {
      for (const name of [...form.inverted, ...form.unclear])
        record(withDirection(chosen, [name], directionOf(form.chosen, name) === "scores" ? "confidences" : "scores"));
      open(chosen);
    };
    const secondFile = form.files[1]
      ? button(`Remove ${form.files[1].name}`, () =>
          ask("Removing it", (report) => host.join(new File([], ""), report)),
        )
      : filePicker("label.j-button.j-second-file", "Join a second file, of labels or scores…", (file) =>
          send(file, host.join),
        );
    const drawFields = () =>
      fill(
        details,
        form.files.length > 0 && [h("div.j-buttons", {}, secondFile), columnFields(form.files, chosen, choose, record)],
        form.grade_question && gradeFields(form.grade_question, chosen, choose, record),
        actions,
      );
    fill(
      status,
      h("p.j-strong", {}, form.summary),
      form.problem && problem(form.problem),
      form.inverted.length > 0 && offerToTurn(form, turn),
      form.notes.map((note) => h("p.j-note", {}, note)),
    );
    drawActions();
    drawFields();
  }

  const drop = filePicker("label.j-drop.j-strong", "Drop a file here, or choose one", send);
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
    (form) => form && !status.hasChildNodes() && show(form),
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
