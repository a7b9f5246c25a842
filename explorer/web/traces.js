// The trace browser. `source` does the searching: the server in the app, the shipped index on the site.

widgets.traces = (block) => {
  const [results, cardSlot, chips] = [h("div.j-table"), h("div"), h("div.j-buttons")];
  const query = () => ({ ...state, partition: block.partition, page_size: String(block.page_size) });
  let latest = 0;

  async function showCard({ focus = false } = {}) {
    const wanted = state.trace;
    if (!wanted) return fill(cardSlot);
    const card = await source.card(query()).catch((error) => ({ error: error.message }));
    if (wanted !== state.trace) return;
    fill(cardSlot, card.error ? problem(card.error) : traceCard(card, () => open(null)));
    if (focus) cardSlot.firstChild.focus();
    if (focus) cardSlot.scrollIntoView({ block: "nearest" });
  }

  function open(id) {
    remember({ trace: id }, { push: true });
    showCard({ focus: id != null });
  }

  function filter(changes) {
    remember({ p: null, ...changes });
    search();
  }

  function resultRow(row) {
    const onclick = (event) => (event.preventDefault(), open(row.id));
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
    const labels = { answer: `answer: ${state.answer}`, truth: `truth: ${state.truth}`, column: `${state.column}: ${state.value}`, scored: "graded and scored" };
    const active = Object.keys(labels).filter((name) => state[name]);
    fill(chips, active.map((name) => button(`${labels[name]} ×`, () => filter({ [name]: null }), { "aria-label": `Remove the filter ${labels[name]}` })));
    const found = await source.search(query()).catch((error) => ({ error: error.message }));
    if (mine !== latest) return;
    if (found.error) return fill(results, problem(found.error));
    const pages = Math.max(1, Math.ceil(found.total / block.page_size));
    const turn = (label, page) => button(label, () => filter({ p: page }), { disabled: page < 1 || page > pages, "data-focus": label });
    const save = async () => downloadCsv("traces", (await source.search({ ...query(), p: "all" })).rows);
    const header = ["Prompt", "Answer", "Reference", "Outcome", "Score"].map((name) => h(name === "Reference" ? "th.j-wide-only" : "th", { scope: "col" }, name));
    const count = `${formatCount(found.total)} ${found.total === 1 ? "trace matches" : "traces match"}`;
    keepingFocus(() =>
      fill(
        results,
        h("div.j-caption", {}, h("span", {}, h("span.j-total", { role: "status" }, count), h("span.j-muted", {}, ` · score: ${block.score_label}`)), button("CSV", save, { class: "j-quiet", "aria-label": "Download these traces as CSV" })),
        found.total > 0 && h("table.j-traces", {}, h("thead", {}, h("tr", {}, header)), h("tbody", {}, found.rows.map(resultRow))),
        pages > 1 && h("div.j-buttons", {}, turn("Previous", found.page - 1), h("span.j-muted", {}, `Page ${found.page} of ${formatCount(pages)}`), turn("Next", found.page + 1)),
      ),
    );
  }

  let typing;
  const input = (name, type) => {
    const oninput = ({ target }) => (clearTimeout(typing), (typing = setTimeout(() => target.isConnected && filter({ [name]: target.value }), 150)));
    return h("input", { name, type, step: type === "number" && "any", value: state[name], oninput });
  };
  const menu = (name, options) => select(name, options, state[name] ?? "", (value) => filter({ [name]: value }));
  const filters = h(
    "div.j-controls.j-filters",
    {},
    field("Search prompts and answers", input("q", "search")),
    field("Outcome", menu("outcome", [["", "Any"], ["wrong", "Wrong"], ["right", "Right"], ["ungraded", "Ungraded"]])),
    field("Order", menu("sort", [["", "Riskiest first"], ["safest", "Safest first"], ["order", "As recorded"]])),
    field("Score at least", input("min", "number")),
    field("Score below", input("below", "number")),
  );
  search();
  showCard({ focus: true });
  return h("div.j-stack", {}, filters, chips, cardSlot, results);
};
