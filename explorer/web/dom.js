// Building elements. Text only ever enters the page as text nodes, so nothing a user wrote can become markup.

/**
 * @typedef {Node | string | number | false | null | undefined | Children} Child
 * @typedef {{ readonly [index: number]: Child, length: number }} Children
 * @typedef {string | number | boolean | null | undefined | Record<string, string> | ((event: any) => unknown)} Attribute
 * @typedef {Record<string, Attribute>} Attributes
 */

/**
 * @template {string} Tag
 * @typedef {Tag extends `${infer Name}.${string}` ? ElementOf<Name> : Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement} ElementOf
 */

/**
 * @template {string} Tag
 * @param {Tag} tag A name and its classes, as in "p.j-note". SVG names start with "svg:".
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {ElementOf<Tag>}
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const isSvg = name.startsWith("svg:");
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", name.slice(4))
    : document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (typeof value === "function") node.addEventListener(key.slice("on".length), value);
    else if (typeof value === "object") Object.entries(value).forEach((setting) => node.style.setProperty(...setting));
    else node.setAttribute(key, value === true ? "" : String(value));
  }
  fill(node, ...children);
  return /** @type {ElementOf<Tag>} */ (node);
}

/**
 * @param {Element} node
 * @param {Child[]} children
 */
export function fill(node, ...children) {
  node.replaceChildren(.../** @type {(Node | string)[]} */ (children.flat(9).filter((child) => child || child === 0)));
}

/**
 * @param {ParentNode} within
 * @param {string} selector
 */
export const all = (within, selector) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * @param {string} label
 * @param {Child} input
 */
export function field(label, input) {
  return h("label.j-field", {}, h("span", {}, label), input);
}

/**
 * @param {string} name
 * @param {string[][]} options Each as its value and its label.
 * @param {string} value
 * @param {(value: string) => void} onpick
 */
export function select(name, options, value, onpick) {
  const items = options.map(([id, label]) => h("option", { value: id, selected: id === value }, label));
  return h("select", { name, "data-focus": name, onchange: (event) => onpick(event.target.value) }, items);
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return h("button.j-button", { type: "button", onclick, ...attributes }, label);
}

/**
 * A table in which the first cell of each row is its heading.
 * @type {(tag: "table" | `table.${string}`, header: Child[], rows: Child[][]) => HTMLElement}
 */
export function tableOf(tag, header, rows) {
  const head = header.map((name) => h("th", { scope: "col" }, name));
  const body = rows.map(([name, ...others]) => {
    const cells = others.map((cell) => h("td", {}, cell));
    return h("tr", {}, h("th", { scope: "row" }, name), cells);
  });
  return h(tag, {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/**
 * A frame for content that may be wider than the screen. While it is, a hint says that it scrolls.
 * @type {(label: string, content: HTMLElement) => HTMLElement}
 */
export function scroller(label, content) {
  const hint = h("p.j-note.j-scroll-hint", { hidden: true }, "Scroll sideways for the rest →");
  const frame = h("div.j-scroll", { tabindex: 0, role: "group", "aria-label": label }, content);
  const watcher = new ResizeObserver(() => (hint.hidden = frame.scrollWidth <= frame.clientWidth + 1));
  for (const part of [frame, content]) watcher.observe(part);
  return h("div", {}, hint, frame);
}

/** @param {string} message */
export function problem(message) {
  return h("p.j-warning", { role: "alert" }, message);
}

/** @param {unknown} error Libraries also throw strings and plain objects. */
export function messageOf(error) {
  const message = Object(error).message ?? error;
  return typeof message === "string" && message ? message : "Something went wrong. Reload the page and try again.";
}

/** @param {string} message */
export function progress(message) {
  return h("p.j-waiting", { role: "status" }, h("progress", { "aria-hidden": "true" }), `${message}…`);
}

/**
 * Do some work while a slot shows its progress, or the reason why it failed. The result is undefined if it failed, or
 * if the slot was filled with something else meanwhile, so a later request always wins.
 * @template Result
 * @param {Element} slot
 * @param {string} step
 * @param {(report: (step: string) => void) => Promise<Result>} work
 * @param {string} failure Goes before the reason.
 */
export async function withProgress(slot, step, work, failure = "") {
  let shown = progress(step);
  const isLatest = () => shown.parentNode === slot;
  fill(slot, shown);
  try {
    const result = await work((next) => isLatest() && fill(slot, (shown = progress(next))));
    if (isLatest()) return result;
  } catch (error) {
    if (isLatest()) fill(slot, problem(failure + messageOf(error)));
  }
}

/**
 * Give the focus back to the control with the same `data-focus`.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const name = document.activeElement?.getAttribute("data-focus");
  redraw();
  const again = name ? all(document, "[data-focus]").find((node) => node.dataset.focus === name) : null;
  again?.focus({ preventScroll: true });
}

/** @param {string} src */
export function loadScript(src) {
  return new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`Could not load ${src}. Reload the page to try again.`));
    document.head.append(h("script", { src, onload: resolve, onerror }));
  });
}
