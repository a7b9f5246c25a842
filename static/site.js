// The site's source: it selects among files that Python wrote, or asks Python in a worker.

/** @import { Source, State } from "../explorer/web/source.js" */
/** @import { FileHost } from "../explorer/web/upload.js" */
import { needsApp } from "../explorer/web/blocks.js";
import { all, h } from "../explorer/web/dom.js";
import { withModel } from "../explorer/web/live/viewer.js";
import { STUDY_PAGES } from "../explorer/web/router.js";
import { start } from "../explorer/web/shell.js";
import { uploadForm, uploadSection } from "../explorer/web/upload.js";
import { load } from "./data.js";
import { browserModel } from "./live/model.js";
import { pythonHost } from "./python.js";
import { cardOf, partsOf, toAudit } from "./traces.js";

/**
 * @typedef {{ views: Record<string, string>, traces: Record<string, string>, claims: string }} Files Keys by page, by study, and of the lab's data.
 * @typedef {{ runtime: Py.Runtime | null, upload: Py.FormSettings, studies: Record<string, string> }} OwnFiles
 * @typedef {Pick<Source, "pages" | "plotly" | "appUrl"> & Files & OwnFiles & { live: Py.SiteModel | null }} Config
 */

// The app has more of these than the site. Any other choice that the site lacks does not exist.
const OPEN_ENDED = ["score", "control", "drop", "fallback", "look"];

/**
 * A stored view or block, with all the blocks inside it. One that many views share is named by its key.
 * @param {string | { blocks?: any[] }} stored
 * @returns {Promise<any>}
 */
async function whole(stored) {
  const found = typeof stored === "string" ? await load(stored) : stored;
  return found.blocks ? { ...found, blocks: await Promise.all(found.blocks.map(whole)) } : found;
}

/**
 * The first view that agrees with most of what was asked, earlier choices counting for more. Defaults come first.
 * @param {Files} files
 * @param {State} wanted
 * @returns {Promise<Py.View>}
 */
async function exportedView(files, wanted) {
  /** @type {[Py.View["state"], string][]} */
  const views = await load(files.views[String(wanted.page)]);
  /** @param {(typeof views)[number]} view */
  const fit = ([state]) =>
    Object.keys(state).reduce((sum, name, i) => sum + (wanted[name] && wanted[name] === state[name] ? 2 ** -i : 0), 0);
  const [state, key] = views.reduce((best, view) => (fit(view) > fit(best) ? view : best));
  const view = structuredClone(await whole(key));
  const unmet = Object.keys(state).filter((name) => wanted[name] && wanted[name] !== state[name]);
  const choices = unmet.map((name) => `${name} “${wanted[name]}”`).join(", ");
  const isElsewhere = wanted.group?.startsWith("(all") || views.some(([other]) => other.group === wanted.group);
  if (unmet.some((name) => OPEN_ENDED.includes(name)))
    view.blocks.unshift({ type: "needsApp", what: `This is the nearest view. The one with ${choices}` });
  // A group that other views have was carried over from one of them, and gives way in silence.
  else if (unmet.some((name) => name !== "group" || !isElsewhere))
    view.blocks.unshift({
      type: "text",
      style: "warning",
      text: `There is no ${choices} here, so this is the nearest view.`,
    });
  return view;
}

/**
 * @param {Config} config
 * @param {FileHost} host
 */
function ownFileForm({ runtime, upload }, host) {
  if (!runtime)
    return uploadSection(
      needsApp({
        type: "needsApp",
        what: "This copy of the site was built without Python for the browser. Auditing your own file",
      }),
    );
  if (location.protocol !== "file:") return uploadForm(upload, host);
  const command = h("span.j-code", {}, "python -m http.server");
  return uploadSection(
    h(
      "p.j-warning",
      {},
      "This page needs to be served: opened from disk, it may not load Python. Run ",
      command,
      " in the site's folder, and open the address that it prints.",
    ),
  );
}

/** @param {Config} config */
export function mount(config) {
  const [top, body] = all(document, "#j-top, #j-body");
  const python = pythonHost(config.runtime, config.studies);
  /** @type {<Reply>(action: string, exported: (files: Files, query: State) => Promise<Reply>) => (query: State) => Promise<Reply>} */
  const either = (action, exported) => (query) =>
    query.study === "upload" && STUDY_PAGES.includes(query.page ?? "")
      ? python.ask(action, query)
      : exported(config, query);
  /** @type {Promise<unknown> | undefined} */
  let labLoading;
  /** @param {(step: string) => void} report */
  async function loadLab(report) {
    python.start(report);
    labLoading ??= load(config.claims).then((claims) => python.ask("claims", claims));
    await labLoading.catch((error) => {
      labLoading = undefined;
      throw error;
    });
  }
  const requests = {
    loadLab,
    /** @type {Source["lab"]} */
    lab: (work, report) => loadLab(report).then(() => python.ask("lab", work)),
    view: either("view", exportedView),
    parts: either("parts", (files, query) => partsOf(files.traces[String(query.study)], query)),
    card: either("card", (files, query) => cardOf(files.traces[String(query.study)], query)),
    /** @type {Source["audit"]} */
    async audit(query, report) {
      python.start(report);
      const study = query.study === "upload" ? {} : await toAudit(config.traces[String(query.study)], query);
      return python.ask("audit", { ...query, ...study });
    },
  };
  const live = config.runtime && config.live && withModel(browserModel(config.runtime, config.live));
  start({ ...config, ...requests, ...live }, top, body);
  body.prepend(ownFileForm(config, python));
}
