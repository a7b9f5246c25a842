// All that a view shows is in the URL's query. Only this module changes it.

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
 * In a URL the page is called `tab`, because Gradio keeps `page` for itself.
 * @param {State} wanted
 */
export function urlOf({ page, ...rest }) {
  const theme = new URLSearchParams(location.search).get("__theme");
  const entries = Object.entries({ tab: page, ...rest, __theme: theme });
  return `?${new URLSearchParams(entries.flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
}

/** @returns {State} */
export function stateOfUrl() {
  const { tab, __theme, ...rest } = Object.fromEntries(new URLSearchParams(location.search));
  return { ...rest, page: tab };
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
  // A Space runs in a frame, and copies this to the address bar.
  if (source.isApp && window.parent !== window)
    window.parent.postMessage({ queryString: url.slice(1) }, "https://huggingface.co");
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
 * @param {State} wanted
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function linkTo(wanted, attributes, ...children) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (wantsNewTab(event)) return;
    event.preventDefault();
    go(wanted);
  };
  return h("a", { href: urlOf(wanted), onclick, ...attributes }, ...children);
}

/** @param {MouseEvent} event */
export const wantsNewTab = (event) => event.metaKey || event.ctrlKey || event.shiftKey;

/**
 * For what acts as a link without being one, such as a point of a chart.
 * @param {State} wanted
 * @param {MouseEvent} event
 */
export function follow(wanted, event) {
  if (wantsNewTab(event)) window.open(urlOf(wanted));
  else go(wanted);
}
