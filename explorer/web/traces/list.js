// The list of Traces: one page of the selection, its download, and the card of the trace that is open.

/** @import { Filter } from "./facets.js" */
/** @import { Table } from "./table.js" */
import { outcomeChip, traceCard } from "../card.js";
import { all, button, fill, h, keepingFocus, messageOf, problem, withProgress } from "../dom.js";
import { downloadCsv } from "../download.js";
import { remember, state, urlOf, wantsNewTab } from "../router.js";
import { source } from "../source.js";
import { formatCount, formatNumber } from "../text.js";
import { OUTCOMES } from "./filters.js";

const PAGE_SIZE = 10;

/**
 * @param {Py.TraceBrowser} block
 * @param {Table} table
 * @param {Filter} filter
 */
export function traceList(block, table, filter) {
  const [results, cardSlot, status] = [h("div.j-table"), h("div"), h("div")];
  let latest = 0;
  /** @type {{ id: string, top: number } | undefined} The row that opened the card, and where it was on screen. */
  let opener;
  /** @param {string} id */
  const rowOf = (id) => all(results, "tr").find((row) => row.dataset.id === id);

  /** @param {Int32Array} positions */
  async function records(positions) {
    const texts = await table.textsAt(positions);
    return texts.map((text, i) => {
      const risk = table.risks[positions[i]];
      const score = risk === -Infinity ? null : block.direction * risk + 0;
      return { ...text, outcome: OUTCOMES[table.outcomes[positions[i]]], score };
    });
  }

  async function showCard() {
    if (!state.trace) return fill(cardSlot);
    const query = { ...state, partition: block.partition };
    const loading = withProgress(cardSlot, "Opening the trace", () => source.card(query));
    cardSlot.scrollIntoView({ block: "nearest" });
    const card = await loading;
    if (!card) return;
    const shown = traceCard(card, close);
    fill(cardSlot, shown);
    shown.focus({ preventScroll: true });
    shown.scrollIntoView({ block: "nearest" });
  }

  function close() {
    const row = rowOf(state.trace ?? "");
    remember({ trace: null }, { push: true });
    fill(cardSlot);
    if (row && opener && opener.id === row.dataset.id) window.scrollBy(0, row.getBoundingClientRect().top - opener.top);
    row?.querySelector("a")?.focus({ preventScroll: true });
  }

  /** @param {Awaited<ReturnType<typeof records>>[number]} row */
  function resultRow(row) {
    const url = urlOf({ ...state, trace: row.id });
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (wantsNewTab(event)) return /** @type {Element} */ (event.target).closest("a") || window.open(url);
      event.preventDefault();
      opener = { id: row.id, top: rowOf(row.id)?.getBoundingClientRect().top ?? 0 };
      remember({ trace: row.id }, { push: true });
      showCard();
    };
    const title = h("a", { href: url }, h("span.j-clamp", {}, row.prompt || row.columns || row.id));
    const origin = [row.dataset !== "all" && row.dataset, row.prompt && row.columns].filter(Boolean).join(" · ");
    return h(
      "tr",
      { onclick, "data-id": row.id },
      h("th", { scope: "row" }, title, h("span.j-under", {}, origin)),
      h("td", {}, h("span.j-clamp", {}, row.answer)),
      block.has_references && h("td.j-wide-only", {}, h("span.j-clamp", {}, row.reference)),
      h("td", {}, outcomeChip(row.outcome)),
      h("td", {}, formatNumber(row.score)),
    );
  }

  /** @param {Int32Array} positions */
  async function save(positions) {
    const found = await withProgress(
      status,
      "Preparing the download",
      () => records(positions),
      "The download failed. ",
    );
    if (!found) return;
    fill(status);
    const riskier_when = block.direction > 0 ? "higher" : "lower";
    downloadCsv(
      "traces",
      found.map((record) => ({ ...record, riskier_when })),
    );
  }

  /** @type {(positions: Int32Array) => Promise<void>} */
  async function show(positions) {
    const mine = ++latest;
    if (!state.trace) fill(cardSlot);
    const nPages = Math.max(1, Math.ceil(positions.length / PAGE_SIZE));
    const page = Math.max(1, Math.min(parseInt(state.p ?? "") || 1, nPages));
    results.setAttribute("aria-busy", "true");
    const found = await records(positions.subarray((page - 1) * PAGE_SIZE, page * PAGE_SIZE)).catch(messageOf);
    if (mine !== latest) return;
    results.setAttribute("aria-busy", "false");
    if (typeof found === "string")
      return fill(
        results,
        problem(found),
        button("Try again", () => show(positions)),
      );
    /** @type {(label: string, to: number) => HTMLElement} */
    const turn = (label, to) =>
      button(label, () => filter({ p: String(to) }).then(() => results.scrollIntoView()), {
        disabled: to < 1 || to > nPages,
        "data-focus": label,
      });
    const names = block.has_text ? ["Prompt", "Answer"] : ["Trace", ""];
    const header = [...names, ...(block.has_references ? ["Reference"] : []), "Outcome", "Score"].map((name) =>
      name ? h(name === "Reference" ? "th.j-wide-only" : "th", { scope: "col" }, name) : h("td"),
    );
    const count = `${formatCount(positions.length)} ${positions.length === 1 ? "trace matches" : "traces match"}`;
    const saving = { class: "j-quiet", "aria-label": "Download these traces as CSV" };
    const caption = [
      h("span.j-total", { role: "status" }, count),
      found.length > 0 && button("CSV", () => save(positions), saving),
    ];
    const pager = [
      turn("Previous", page - 1),
      h("span.j-muted", {}, `Page ${page} of ${formatCount(nPages)}`),
      turn("Next", page + 1),
    ];
    keepingFocus(() =>
      fill(
        results,
        h("div.j-caption", {}, caption),
        status,
        found.length > 0 &&
          h("table.j-traces", {}, h("thead", {}, h("tr", {}, header)), h("tbody", {}, found.map(resultRow))),
        nPages > 1 && h("div.j-buttons", {}, pager),
      ),
    );
  }

  return { elements: [cardSlot, results], show, showCard };
}
