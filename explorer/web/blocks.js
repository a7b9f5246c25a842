// One function per kind of block in explorer/views/blocks.py.

const draw = (blocks) => blocks.map((block) => widgets[block.type](block));
const openFolds = new Set();

widgets.text = (block) => h(`p.j-${block.style}`, {}, spans(block.text));
widgets.heading = (block) => h("h2", { "data-anchor": block.anchor || null }, spans(block.text));
widgets.list = (block) => h("ul.j-list", {}, block.items.map((item) => h("li", {}, spans(item))));
widgets.columns = (block) => h("div.j-columns", {}, draw(block.blocks));
widgets.stack = (block) => h("div.j-stack", {}, draw(block.blocks));
widgets.waiting = (block) => h("p.j-waiting", { role: "status" }, h("progress", { "aria-hidden": "true" }), `${block.text}…`);

widgets.fold = (block) => {
  const ontoggle = ({ target }) => openFolds[target.open ? "add" : "delete"](block.title);
  const body = h("div.j-stack", {}, draw(block.blocks));
  return h("details.j-fold", { open: openFolds.has(block.title), ontoggle }, h("summary", {}, block.title), body);
};

widgets.controls = (block) => {
  const pick = (choice, value) => {
    const kept = choice.resets.includes("*") ? { page: state.page, section: state.section } : { ...state };
    for (const name of choice.resets) delete kept[name];
    go({ ...kept, [choice.name]: value }, { stay: true });
  };
  const fields = block.choices.map((c) => field(c.label, select(c.name, c.options, c.value, (value) => pick(c, value))));
  return fields.length ? h("div.j-controls", {}, fields) : null;
};

widgets.buttons = (block) => {
  const item = ([label, to]) => linkTo(to, { class: "j-button", "data-focus": label, "aria-current": label === block.current && "true" }, label);
  return h("div.j-buttons", { role: "group", "aria-label": block.label || null }, block.items.map(item));
};

widgets.stats = (block) => {
  const item = ([name, value, detail]) =>
    h("div", {}, h("dt", {}, name), h(value === "undefined" ? "dd.j-value.j-undefined" : "dd.j-value", {}, value), h("dd", {}, spans(detail)));
  return h("dl.j-stats", {}, block.items.map(item));
};

widgets.table = (block) => {
  const head = h("thead", {}, h("tr", {}, block.header.map((name) => h("th", { scope: "col" }, name))));
  const row = ([first, ...rest]) => h("tr", {}, h("th", { scope: "row" }, spans(first)), rest.map((cell) => h("td", {}, spans(cell))));
  const table = h(block.prose ? "table.j-wordy" : "table", {}, head, h("tbody", {}, block.rows.map(row)));
  const save = block.csv.length > 0 && button("CSV", () => downloadCsv(block.title, block.csv), { class: "j-quiet", "aria-label": `Download as CSV: ${block.title}` });
  const caption = block.title && h("div.j-caption", {}, h("span", {}, block.title), save);
  return h("div.j-table", {}, caption, h("div.j-scroll", { tabindex: 0, role: "group", "aria-label": block.title || "Counts" }, table));
};

widgets.slider = (block) => {
  const figures = draw(block.figures);
  const [shown, output] = [h("div.j-stack", { "aria-live": "polite" }), h("output")];
  const show = (index) => {
    const frame = block.frames[index];
    fill(output, `${frame.value}%`);
    input.setAttribute("aria-valuetext", `${frame.value}%`);
    fill(shown, draw(frame.blocks));
    frame.points.forEach((points, i) => moveCursor(figures[i], points));
  };
  const indexOf = (value) => block.frames.findIndex((frame) => String(frame.value) === String(value));
  const start = indexOf(state[block.name]) < 0 ? indexOf(block.value) : indexOf(state[block.name]);
  const input = h("input", {
    type: "range",
    name: block.name,
    min: 0,
    max: block.frames.length - 1,
    value: start,
    oninput: () => show(input.value),
    onchange: () => remember({ [block.name]: block.frames[input.value].value }),
  });
  show(start);
  return h("div.j-stack", {}, h("label.j-slider", {}, h("span", {}, block.label, ": ", output), input), shown, h("div.j-columns", {}, figures));
};
