// The page frame: it asks the host for the view that the URL names, and draws it.

/** @import { Source, Status } from "./source.js" */
import { restoreTheme, themeSwitch } from "./appearance.js";
import * as blocks from "./blocks.js";
import { discardCharts, figure } from "./charts.js";
import { all, fill, h, keepingFocus, messageOf, progress } from "./dom.js";
import { doors } from "./doors.js";
import { draw, useWidgets } from "./draw.js";
import { labCurve } from "./lab/curve.js";
import { labDots } from "./lab/dots.js";
import * as lab from "./lab/exercises.js";
import * as lesson from "./lesson.js";
import { readout } from "./live/viewer.js";
import { choices, forgetChoices, linkTo, onNavigate, remember, state, stateOfUrl, STUDY_PAGES } from "./router.js";
import { source, useSource } from "./source.js";
import { spans } from "./text.js";
import { threshold } from "./threshold.js";
import { traces } from "./traces/widget.js";

const parts = {
  nav: h("nav.j-pages", { "aria-label": "Pages" }),
  title: h("h1"),
  status: h("div"),
  main: h("div.j-stack.j-view"),
};
/** @param {string} page Gates has a study only for transfer, which an upload's own scores cannot do. */
const studyFor = (page) =>
  STUDY_PAGES.includes(page) || (page === "gates" && choices.study !== "upload") ? choices.study : undefined;
let lastDrawn = "";
let latestRequest = 0;
let polling = 0;

/**
 * @param {Py.Block[]} list
 * @returns {string[]}
 */
const waitingFor = (list) =>
  list.flatMap((block) =>
    block.type === "waiting" ? [block.text] : waitingFor(("blocks" in block && block.blocks) || []),
  );

/** @param {Status} status */
function showStatus({ progress: step, problems = [] }) {
  const failed =
    problems.length > 0 &&
    h("details.j-note", {}, h("summary", {}, "Some studies could not be downloaded"), problems.join(" "));
  if (!(failed && parts.status.querySelector("details"))) fill(parts.status, step && progress(step), failed);
}

async function watchDownloads(wasDownloading = false) {
  const status = (await source.status?.()) ?? {};
  showStatus(status);
  if (status.progress) setTimeout(() => watchDownloads(true), 1000);
  // New studies are on offer now. Redraw, unless that would disturb the reader.
  else if (wasDownloading && parts.main.querySelector(".j-warning")) show();
}

/** @param {{ toTop?: boolean, place?: import("./router.js").Place }} options */
async function show({ toTop = false, place } = {}) {
  const mine = ++latestRequest;
  clearTimeout(polling);
  const wanted = stateOfUrl();
  const page = source.pages.find(({ id }) => id === (wanted.page ?? source.home)) ?? source.pages[0];
  wanted.study ??= studyFor(page.id);
  parts.main.setAttribute("aria-busy", "true");
  /** @type {(error: unknown) => Py.View} */
  const failure = (error) => ({
    state: {},
    error: messageOf(error),
    blocks: [
      { type: "text", style: "warning", text: messageOf(error) },
      { type: "buttons", label: "", current: "", items: [["Back to this page's default", { page: page.id }]] },
    ],
  });
  const view = await source.view({ ...wanted, page: page.id }).catch(failure);
  if (mine !== latestRequest) return;
  if (view.error && wanted.study === "upload")
    view.blocks.push({ type: "buttons", label: "", current: "", items: [["Choose your file", { page: "upload" }]] });
  // While the request was out, the reader may have answered or typed something.
  Object.assign(wanted, { ...stateOfUrl(), study: wanted.study });

  const messages = waitingFor(view.blocks);
  const waiting = messages.length > 0;
  remember({ page: page.id, at: waiting ? wanted.at : null }, { from: { ...view.state, ...wanted, ...view.state } });
  if (view.error) forgetChoices();
  document.title = page === source.pages[0] ? page.name : `${page.name} · J-space Explorer`;
  document.body.dataset.page = page.id;
  document.body.classList.toggle("j-presenting", Boolean(state.present));
  /** @param {Py.Tab} tab */
  const tab = ({ id, name }) =>
    linkTo(
      STUDY_PAGES.includes(id) ? { page: id } : { page: id, study: studyFor(id) },
      { "aria-current": [page.id, page.parent].includes(id) && "page", "data-focus": `page ${id}` },
      name,
    );
  const drawn = JSON.stringify(view.blocks, (key, value) => (value?.type === "waiting" ? "waiting" : value));
  if (waiting && drawn === lastDrawn) {
    all(parts.main, ".j-waiting").forEach((node, i) => node.lastChild?.replaceWith(`${messages[i]}…`));
  } else {
    keepingFocus(() => {
      fill(parts.nav, source.pages.filter((other, i) => i > 0 && !other.parent).map(tab));
      fill(parts.title, page.question);
      discardCharts(parts.main);
      fill(parts.main, draw(view.blocks));
    });
  }
  lastDrawn = drawn;
  parts.main.setAttribute("aria-busy", String(waiting));
  if (toTop || wanted.at === "top") window.scrollTo(0, 0);
  const anchor = all(parts.main, "[data-anchor]").find((node) => node.dataset.anchor === wanted.at);
  if (anchor instanceof HTMLDetailsElement) anchor.open = true;
  anchor?.scrollIntoView();
  // Lists and cards arrive later, so their room is kept for them.
  parts.main.style.minHeight = place ? `${place.height}px` : "";
  if (place) window.scrollTo(0, place.scroll);
  if (waiting) polling = setTimeout(show, 300);
}

/**
 * @param {Source} host
 * @param {Element} top Gets the navigation bar and the title.
 * @param {Element} body Gets the view.
 */
export function start(host, top, body) {
  useSource(host);
  useWidgets({ ...blocks, ...lesson, ...lab, labCurve, labDots, doors, figure, readout, threshold, traces });
  fill(
    top,
    h(
      "div.j-root.j-top-part",
      {},
      h(
        "div.j-header",
        {},
        linkTo({ page: source.pages[0].id }, { class: "j-brand" }, "J-space Explorer"),
        parts.nav,
        themeSwitch(),
      ),
      parts.status,
      parts.title,
    ),
  );
  const credit = [
    "The Jacobian lens is by ",
    { text: "Anthropic", href: "https://github.com/anthropics/jacobian-lens" },
    ". The preregistered study of Gemma, and its traces, are by ",
    { text: "solarkyle", href: "https://github.com/solarkyle/jspace" },
    ".",
  ];
  fill(body, h("div.j-root", {}, parts.main, h("p.j-note.j-footer", {}, spans(credit))));
  restoreTheme();
  onNavigate(show);
  show({ place: history.state ?? undefined });
  watchDownloads();
}
