// All that a view shows is in the URL. Only this module changes it.

/** @import { Attributes, Child } from "./dom.js" */
/** @import { State } from "./source.js" */
import { h } from "./dom.js";
import { source } from "./source.js";

/** @type {Readonly<State>} */
export let state = {};

/** @typedef {{ scroll: number, height: number }} Place Where the reader was, and how tall the view then was. */

/** @type {(options?: { toTop?: boolean, place?: Place }) => Promise<void>} */
let show;

// The URL that `go` was last given, while the page still shows it.
let lastAsked = "";

export const STUDY_PAGES = ["datasets", "confounds", "traces"];
// What follows the reader between those pages.
const SETTINGS = ["study", "group", "score", "control", "aim", "budget", "alarms", "errors"];
const FILTER = /^(q|split|outcome|sort|min|above|max|below|cut|column|value|answer|truth|scored|by\..*)$/;
/** @type {State} The state of the last of those pages that was shown. */
export let choices = {};

/** After an error, no link should lead back to what caused it. */
export function forgetChoices() {
  choices = {};
}

/** @param {typeof show} listener Draws the view that the URL now names. */
export function onNavigate(listener) {
  show = listener;
  // The browser would restore the position before the view is there to scroll.
  history.scrollRestoration = "manual";
  window.addEventListener("pagehide", keepPlace);
  window.addEventListener("popstate", () => {
    lastAsked = "";
    show({ place: history.state ?? undefined });
  });
}

function keepPlace() {
  history.replaceState({ scroll: scrollY, height: document.querySelector(".j-view")?.clientHeight ?? 0 }, "");
}

/**
 * In a URL the page is called `tab`, because Gradio keeps `page` for itself. A view of an upload names the visitor's own
 * columns and values, so those go after the `#`, which a browser never sends to any host.
 * @param {State} wanted
 */
export function urlOf({ page, study, ...rest }) {
  /** @param {State} some */
  const encoded = (some) =>
    String(new URLSearchParams(Object.entries(some).flatMap(([name, value]) => (value ? [[name, value]] : []))));
  const __theme = new URLSearchParams(location.search).get("__theme");
  if (study !== "upload") return `?${encoded({ tab: page, study, ...rest, __theme })}`;
  return `?${encoded({ tab: page, study, __theme })}#${encoded(rest)}`.replace(/#$/, "");
}

/** @returns {State} */
export function stateOfUrl() {
  const entries = [...new URLSearchParams(location.search), ...new URLSearchParams(location.hash.slice(1))];
  const { tab, __theme, ...rest } = Object.fromEntries(entries);
  return { ...rest, page: tab };
}

/**
 * Without what is in one score's units, and so means nothing for another score, or for one trained on other rows.
 * @param {State} wanted
 */
export const withoutScoreUnits = (wanted) => ({
  ...wanted,
  min: null,
  above: null,
  max: null,
  below: null,
  cut: null,
  p: null,
});

/**
 * A link between the pages of one study, with the reader's choices added where it has none of its own. A link that
 * counted some traces keeps exactly its own filters.
 * @param {State} link
 * @returns {State}
 */
function withChoices(link) {
  if (!STUDY_PAGES.includes(link.page ?? "") || (link.study ?? choices.study) !== choices.study) return link;
  const isCounted = link.page === "traces" && Boolean(link.group);
  const carried = Object.entries(choices).filter(
    ([name]) => SETTINGS.includes(name) || (!isCounted && FILTER.test(name)),
  );
  const isRescaled = ["score", "scorer", "group"].some((name) => link[name] && link[name] !== choices[name]);
  const added = Object.fromEntries(carried);
  if (link.scorer) delete added.score;
  return { ...(isRescaled ? withoutScoreUnits(added) : added), ...link };
}

/**
 * Record a change that the page already shows.
 * @param {State} changes
 */
export function remember(changes, { push = false, from = state } = {}) {
  const url = urlOf({ ...from, ...changes });
  if (from === state) lastAsked = "";
  if (push) keepPlace();
  history[push ? "pushState" : "replaceState"](push ? null : history.state, "", url);
  state = stateOfUrl();
  if (STUDY_PAGES.includes(state.page ?? "")) choices = state;
  else if (state.page === "gates" && state.study && state.study !== choices.study) choices = { study: state.study };
  // A Space runs in a frame, and copies this to the address bar.
  if (source.isApp && window.parent !== window)
    window.parent.postMessage({ queryString: location.search.slice(1) }, "https://huggingface.co");
}

/** @param {State} wanted */
export function go(wanted, { stay = false } = {}) {
  const samePage = wanted.page === state.page && wanted.step === state.step;
  keepPlace();
  // One tap can arrive twice, as a touch and as a click. Asking again for the same view adds nothing to the history.
  history[urlOf(wanted) === lastAsked ? "replaceState" : "pushState"](null, "", (lastAsked = urlOf(wanted)));
  return show({ toTop: !stay && !samePage });
}

/**
 * @param {State | (() => State)} wanted A function, if the target may change while the link stands.
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function linkTo(wanted, attributes, ...children) {
  const target = () => withChoices(typeof wanted === "function" ? wanted() : wanted);
  const onclick = inThisTab(() => go(target()));
  // The reader's choices may change while the link stands, so its address is set again before it can be used.
  const refresh = () => (link.href = urlOf(target()));
  const link = h("a", { onclick, onpointerenter: refresh, onfocus: refresh, ...attributes }, ...children);
  refresh();
  return link;
}

/** @param {MouseEvent} event */
export const wantsNewTab = (event) => event.metaKey || event.ctrlKey || event.shiftKey;

/**
 * A link's click handler. If the reader asks for a new tab, the browser follows the link itself.
 * @type {(action: () => unknown) => (event: MouseEvent) => void}
 */
export const inThisTab = (action) => (event) => {
  if (wantsNewTab(event)) return;
  event.preventDefault();
  action();
};

/**
 * For what acts as a link without being one, such as a point of a chart.
 * @param {State} wanted
 * @param {MouseEvent} event
 */
export function follow(wanted, event) {
  if (wantsNewTab(event)) window.open(urlOf(withChoices(wanted)));
  else go(withChoices(wanted));
}
