// The trace browser. `source` does the searching: the server in the app, the shipped index on the site.

/** @import { BlockOf } from "./draw.js" */
/** @import { State } from "./source.js" */
import { outcomeChip, traceCard } from "./card.js";
import { button, field, fill, h, keepingFocus, messageOf, problem, select } from "./dom.js";
import { downloadCsv } from "./download.js";
import { remember, state, urlOf } from "./router.js";
import { source } from "./source.js";
import { formatCount, formatNumber } from "./text.js";

/** @param {BlockOf<"traces">} block */
export function traces(block) {
  const [results, cardSlot, chips] = [h("div.j-table"), h("div"), h("div.j-buttons")];
  const query = () => ({ ...state, partition: block.partition, page_size: String(block.page_size) });
  let latest = 0;

  async function showCard({ focus = false } = {}) {
    const wanted = state.trace;
    if (!wanted) return fill(cardSlot);
    const card = await source.card(query()).catch(messageOf);
    if (wanted !== state.trace) return;
    const shown = typeof card === "string" ? problem(card) : traceCard(card, () => open(null));
    fill(cardSlot, shown);
    if (focus) shown.focus();
    if (focus) cardSlot.scrollIntoView({ block: "nearest" });
  }

  /** @param {string | null} id */
  function open(id) {
    remember({ trace: id }, { push: true });
    showCard({ focus: id != null });
  }

  /** @param {State} changes */
  function filter(changes) {
    remember({ p: null, ...changes });
    search();
  }

  /** @param {Py.ListedTrace} row */
  function resultRow(row) {
    /** @param {Event} event */
    const onclick = (event) => {
      event.preventDefault();
      open(row.id);
    };
    const title = h("a", { href: urlOf({ ...state, trace: row.id }) }, h("span.j-clamp", {}, row.prompt || row.id));
    return h(
      "tr",
      { onclick, "data-id": row.id },
      h("th", { scope: "row" }, title, h("span.j-under", {}, row.dataset)),
      h("td", {}, h("span.j-clamp", {}, row.answer)),
      h("td.j-wide-only", {}, h("span.j-clamp", {}, row.reference)),
      h("td", {}, outcomeChip(row.outcome)),
      h("td", {}, formatNumber(row.score)),
    );
  }

  async function search() {
    const mine = ++latest;
    /** @type {Record<string, string>} */
    const labels = {
      answer: `answer: ${state.answer}`,
      truth: `truth: ${state.truth}`,
      column: `${state.column}: ${state.value}`,
      scored: "graded and scored",
    };
    const active = Object.keys(labels).filter((name) => state[name]);
    fill(
      chips,
      active.map((name) =>
        button(`${labels[name]} ×`, () => filter({ [name]: null }), {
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
      button(label, () => filter({ p: String(page) }), { disabled: page < 1 || page > pages, "data-focus": label });
    const save = async () => downloadCsv("traces", (await source.search({ ...query(), p: "all" })).rows);
    const header = ["Prompt", "Answer", "Reference", "Outcome", "Score"].map((name) =>
      h(name === "Reference" ? "th.j-wide-only" : "th", { scope: "col" }, name),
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
  return h("div.j-stack", {}, filters, chips, cardSlot, results);
}
