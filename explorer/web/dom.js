// Building elements. Text only ever enters the page as text nodes, so nothing a user wrote can become markup.

function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const isSvg = name.startsWith("svg:");
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", name.slice(4)) : document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") for (const [property, setting] of Object.entries(value)) node.style.setProperty(property, setting);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  fill(node, ...children);
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
}

function linkTo(state, attributes, ...children) {
  const onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    go(state);
  };
  return h("a", { href: urlOf(state), onclick, ...attributes }, ...children);
}

// A token with its whitespace made visible.
const visible = (text) => (text ?? "").replace(/^ +| +$/g, (spaces) => "·".repeat(spaces.length)).replaceAll("\n", "↵").replaceAll("\t", "⇥") || "∅";

function spans(text) {
  if (Array.isArray(text)) return text.map(spans);
  if (typeof text === "string") return text;
  if (text.style === "piece") return h(`${text.marked ? "mark" : "span"}.j-piece`, {}, visible(text.text));
  const attributes = { class: text.style ? `j-${text.style}` : null, title: text.title };
  if (text.link) return linkTo(text.link, attributes, text.text);
  if (text.href) return h("a", { href: text.href, target: "_blank", rel: "noopener" }, text.text);
  return h("span", attributes, text.text);
}

function field(label, input) {
  return h("label.j-field", {}, h("span", {}, label), input);
}

function select(name, options, value, onpick) {
  const items = options.map(([id, label]) => h("option", { value: id, selected: id === value }, label));
  return h("select", { name, "data-focus": name, onchange: (event) => onpick(event.target.value) }, items);
}

function button(label, onclick, attributes = {}) {
  return h("button.j-button", { type: "button", onclick, ...attributes }, label);
}

function problem(message) {
  return h("p.j-warning", { role: "alert" }, message);
}

function formatNumber(value) {
  if (value == null) return "none";
  if (Math.abs(value) > 1e300) return value > 0 ? "∞" : "−∞";
  return String(Number(value.toPrecision(4))).replace("-", "−");
}

const formatCount = (n) => n.toLocaleString("en");

function loadScript(src) {
  return new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`Could not load ${src}. Reload the page to try again.`));
    document.head.append(h("script", { src, onload: resolve, onerror }));
  });
}

function download(name, content, type) {
  const url = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10000);
}

const fileName = (title) => title.toLowerCase().replace(/[^a-z0-9]+/g, "-").slice(0, 60);

function downloadCsv(title, records) {
  const columns = [...new Set(records.flatMap(Object.keys))];
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    // A leading apostrophe stops a spreadsheet from running the text as a formula.
    const guarded = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
    return `"${guarded.replaceAll('"', '""')}"`;
  };
  const lines = [columns, ...records.map((record) => columns.map((column) => record[column]))];
  download(`${fileName(title)}.csv`, "\ufeff" + lines.map((line) => line.map(cell).join(",") + "\r\n").join(""), "text/csv");
}
