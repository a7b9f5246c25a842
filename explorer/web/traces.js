// The trace browser. `source` does the searching: the server in the app, the shipped index on the site.

/** @import { BlockOf } from "./draw.js" */
/** @import { State } from "./source.js" */
import { outcomeChip, traceCard } from "./card.js";
import { all, button, field, fill, h, keepingFocus, messageOf, problem, select } from "./dom.js";
import { downloadCsv } from "./download.js";
import { remember, state, urlOf, wantsNewTab } from "./router.js";
import { source } from "./source.js";
import { formatCount, formatNumber } from "./text.js";

// A preset sets some of these and clears the rest. It leaves the search as it is.
const FILTERS = ["outcome", "sort", "min", "below", "column", "value", "answer", "truth", "scored"];
const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));

/** @param {BlockOf<"traces">} block */
export function traces(block) {
  const [results, cardSlot, chips] = [h("div.j-table"), h("div"), h("div.j-buttons")];
  const query = () => ({ ...state, partition: block.partition, page_size: String(block.page_size) });
  const [presets, meaning] = [h("div.j-buttons", { role: "group", "aria-label": "Presets" }), h("p.j-note")];
  // A preset outlives a change of dataset or score, whose own bounds it then takes.
  const carried = block.presets.find(([label]) => label === state.preset);
  const lost = state.preset && !carried && problem(`“${state.preset}” does not apply here, so this lists all traces.`);
  if (state.preset) remember({ ...NO_FILTERS, ...carried?.[1], sort: state.sort });
  let latest = 0;
  /** @type {{ id: string, top: number } | undefined} The row that opened the card, and where it was on screen. */
  let opener;
  /** @param {string} id */
  const rowOf = (id) => all(results, "tr").find((row) => row.dataset.id === id);

  async function showCard({ focus = false } = {}) {
    const wanted = state.trace;
    if (!wanted) return fill(cardSlot);
    const card = await source.card(query()).catch(messageOf);
    if (wanted !== state.trace) return;
    // A card's own badge knows nothing of an added control. The one above the list does.
    const shown =
      typeof card === "string" ? problem(card) : traceCard(state.control ? { ...card, flag: [] } : card, close);
    fill(cardSlot, shown);
    if (focus) shown.focus({ preventScroll: true });
    if (focus) shown.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} id */
  function open(id) {
    opener = { id, top: rowOf(id)?.getBoundingClientRect().top ?? 0 };
    remember({ trace: id }, { push: true });
    showCard({ focus: true });
  }

  function close() {
    const row = rowOf(state.trace ?? "");
    remember({ trace: null }, { push: true });
    fill(cardSlot);
    if (row && opener && opener.id === row.dataset.id) window.scrollBy(0, row.getBoundingClientRect().top - opener.top);
    row?.querySelector("a")?.focus({ preventScroll: true });
  }

  /** @param {State} changes */
  function filter(changes) {
    remember({ p: null, trace: null, ...changes });
    if (lost) lost.remove();
    fill(cardSlot);
    return search();
  }

  function showPresets() {
    /** @type {typeof block.presets} */
    const offered = [["All", {}, ""], ...block.presets];
    const current = offered.find(([, wanted]) =>
      FILTERS.every((name) => name === "sort" || state[name] === wanted[name]),
    );
    remember({ preset: current === offered[0] ? null : current?.[0] });
    /** @param {State} wanted */
    const apply = (wanted) => {
      filter({ ...NO_FILTERS, ...wanted });
      for (const name of FILTERS)
        all(filters, `[name=${name}]`).forEach((node) => Object.assign(node, { value: wanted[name] ?? "" }));
    };
    const item = (/** @type {(typeof offered)[number]} */ [label, wanted]) =>
      button(label, () => apply(wanted), { "aria-pressed": String(label === current?.[0]), "data-focus": label });
    keepingFocus(() => fill(presets, offered.map(item)));
    fill(meaning, current?.[2]);
  }

  /** @param {Py.ListedTrace} row */
  function resultRow(row) {
    const url = urlOf({ ...state, trace: row.id });
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (wantsNewTab(event)) return /** @type {Element} */ (event.target).closest("a") || window.open(url);
      event.preventDefault();
      open(row.id);
    };
    const title = h("a", { href: url }, h("span.j-clamp", {}, row.prompt || row.id));
    return h(
      "tr",
      { onclick, "data-id": row.id },
      h("th", { scope: "row" }, title, h("span.j-under", {}, row.dataset)),
      h("td", {}, h("span.j-clamp", {}, row.answer)),
      block.has_references && h("td.j-wide-only", {}, h("span.j-clamp", {}, row.reference)),
      h("td", {}, outcomeChip(row.outcome)),
      h("td", {}, formatNumber(row.score)),
    );
  }

  async function search() {
    const mine = ++latest;
    showPresets();
    /** @type {Record<string, string>} */
    const labels = {
      answer: `answer: ${state.answer}`,
      truth: `truth: ${state.truth}`,
      column: state.column?.startsWith("check:")
        ? "one group of rows that a check compares"
        : `${state.column}: ${state.value}`,
      scored: "graded and scored",
    };
    const active = Object.keys(labels).filter((name) => state[name]);
    fill(
      chips,
      active.map((name) =>
        button(`${labels[name]} ×`, () => filter({ [name]: null, ...(name === "column" && { value: null }) }), {
          "aria-label": `Remove the filter ${labels[name]}`,
        }),
      ),
    );
    const found = await source.search(query()).catch(messageOf);
    if (mine !== latest) return;
    if (typeof found === "string") return fill(results, problem(found));
    const pages = Math.max(1, Math.ceil(found.total / block.page_size));
    /** @type {(label: string, page: number) => HTMLElement} */
    const turn = (label, page) =>
      button(label, () => filter({ p: String(page) }).then(() => results.scrollIntoView()), {
        disabled: page < 1 || page > pages,
        "data-focus": label,
      });
    const save = async () => downloadCsv("traces", (await source.search({ ...query(), p: "all" })).rows);
    const header = ["Prompt", "Answer", ...(block.has_references ? ["Reference"] : []), "Outcome", "Score"].map(
      (name) => h(name === "Reference" ? "th.j-wide-only" : "th", { scope: "col" }, name),
    );
    const count = `${formatCount(found.total)} ${found.total === 1 ? "trace matches" : "traces match"}`;
    keepingFocus(() =>
      fill(
        results,
        h(
          "div.j-caption",
          {},
          h(
            "span",
            {},
            h("span.j-total", { role: "status" }, count),
            h("span.j-muted", {}, ` · score: ${block.score_label}`),
          ),
          button("CSV", save, { class: "j-quiet", "aria-label": "Download these traces as CSV" }),
        ),
        found.total > 0 &&
          h("table.j-traces", {}, h("thead", {}, h("tr", {}, header)), h("tbody", {}, found.rows.map(resultRow))),
        pages > 1 &&
          h(
            "div.j-buttons",
            {},
            turn("Previous", found.page - 1),
            h("span.j-muted", {}, `Page ${found.page} of ${formatCount(pages)}`),
            turn("Next", found.page + 1),
          ),
      ),
    );
  }

  let typing = 0;
  /** @type {(name: string, type: string) => HTMLElement} */
  const input = (name, type) => {
    /** @param {{ target: HTMLInputElement }} event */
    const oninput = ({ target }) => {
      clearTimeout(typing);
      typing = setTimeout(() => target.isConnected && filter({ [name]: target.value }), 150);
    };
    return h("input", { name, type, step: type === "number" && "any", value: state[name], oninput });
  };
  /** @type {(name: string, options: string[][]) => HTMLElement} */
  const menu = (name, options) => select(name, options, state[name] ?? "", (value) => filter({ [name]: value }));
  const filters = h(
    "div.j-controls.j-filters",
    {},
    field("Search prompts and answers", input("q", "search")),
    field(
      "Outcome",
      menu("outcome", [
        ["", "Any"],
        ["wrong", "Wrong"],
        ["right", "Right"],
        ["ungraded", "Ungraded"],
      ]),
    ),
    field(
      "Order",
      menu("sort", [
        ["", "Riskiest first"],
        ["safest", "Safest first"],
        ["order", "As recorded"],
      ]),
    ),
    field("Score at least", input("min", "number")),
    field("Score below", input("below", "number")),
  );
  search();
  showCard({ focus: true });
  return h("div.j-stack", {}, lost, presets, meaning, filters, chips, cardSlot, results);
}
