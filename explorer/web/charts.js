// Plotly figures: loaded on first use, drawn when they scroll near, and themed from the stylesheet's variables.

import { all, button, fill, h, loadScript, problem, scroller } from "./dom.js";
import { fileName } from "./download.js";
import { follow } from "./router.js";
import { source } from "./source.js";
import { themed } from "./theme.js";

/**
 * @typedef {HTMLElement & { data?: unknown[], on?: (name: string, listener: (event: any) => void) => void }} Plot
 */

/** @type {Promise<unknown> | undefined} */
let plotlyLoaded;
/** @type {WeakSet<Element>} */
const clickable = new WeakSet();
/** @type {WeakMap<Element, Py.Figure>} */
const chartData = new WeakMap();

/**
 * Charts grow with the page's type, as they must when presenting.
 * @param {Element} element
 */
const zoomOf = (element) => parseFloat(getComputedStyle(element.closest(".j-root") ?? element).fontSize) / 15;

const loadPlotly = () =>
  (plotlyLoaded ??= loadScript(source.plotly).catch((error) => {
    plotlyLoaded = undefined;
    throw error;
  }));

/**
 * An axis title in two lines, if one would be cut. Plotly wraps nothing.
 * @param {{ text: string } | undefined} title
 * @param {number} room In characters.
 */
function wrapped(title, room) {
  const middle = title && title.text.length > room ? title.text.indexOf(" ", title.text.length / 2 - 3) : -1;
  return title && middle > 0 ? { text: `${title.text.slice(0, middle)}<br>${title.text.slice(middle + 1)}` } : title;
}

/**
 * A row's name on one line, if that fits. Python breaks it after a slash, as a phone needs.
 * @param {string} name
 * @param {number} room In characters.
 */
const unwrapped = (name, room) => (name.replace("/<br>", "/").length <= room ? name.replace("/<br>", "/") : name);

/**
 * @param {Py.Figure} block
 * @param {Element} element
 * @param {number} width
 */
function figureOf(block, element, width) {
  const size = zoomOf(element) * (width < 480 ? 10.5 : 12.5);
  // An axis title is centred on the plot, and named rows can leave that under half of the width.
  const titleShare = block.layout.yaxis.ticktext ? 0.45 : 0.8;
  const nameRoom = ((width < 480 ? 0.3 : 0.55) * width) / (0.55 * size);
  const names = block.layout.yaxis.ticktext?.map((/** @type {string} */ name) => unwrapped(name, nameRoom));
  /** @param {object} own */
  const axis = (own) => ({ gridcolor: "var(--line)", zeroline: false, automargin: true, fixedrange: true, ...own });
  const layout = {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: "var(--ink)", family: getComputedStyle(element).fontFamily, size },
    hoverlabel: { bgcolor: "var(--paper)", font: { color: "var(--ink)" } },
    hovermode: "closest",
    dragmode: false,
    ...block.layout,
    width,
    height: element.clientHeight || block.layout.height,
    margin: { l: 10, r: 12, b: 10, ...block.layout.margin, t: (block.layout.margin?.t ?? 30) * zoomOf(element) },
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", ...block.layout.legend },
    xaxis: {
      ...axis(block.layout.xaxis),
      title: wrapped(block.layout.xaxis.title, (titleShare * width) / (0.62 * size)),
    },
    yaxis: { ...axis(block.layout.yaxis), ticktext: names },
  };
  /** @type {(trace: Record<string, any>) => Record<string, any>} */
  const zoomed = ({ marker, ...trace }) => ({
    ...trace,
    marker: marker?.size ? { ...marker, size: marker.size * zoomOf(element) } : marker,
  });
  return themed({ data: block.data.map(zoomed), layout }, element);
}

/**
 * Plotly centres the axis title on the plot, which long names of rows push against a narrow chart's right edge.
 * @param {Plot} plot
 */
function keepTitleInside(plot) {
  for (const title of all(plot, ".g-xtitle")) {
    title.style.translate = "";
    const overhang = title.getBoundingClientRect().right - plot.getBoundingClientRect().right;
    if (overhang > 0) title.style.translate = `${-overhang}px`;
  }
}

/** @param {Plot} plot */
async function drawChart(plot) {
  try {
    await loadPlotly();
  } catch {
    const retry = button("Try again", () => all(document, ".j-plot").forEach(drawChart));
    return fill(plot, problem("This chart cannot be drawn, because plotly.js did not load."), retry);
  }
  const block = chartData.get(plot);
  if (!block || !plot.isConnected || !plot.clientWidth) return;
  const { data, layout } = figureOf(block, plot, plot.clientWidth);
  if (!plot.data) fill(plot);
  await Plotly.react(plot, data, layout, { displayModeBar: false });
  keepTitleInside(plot);
  if (clickable.has(plot) || !block.links.length) return;
  clickable.add(plot);
  plot.on?.("plotly_click", ({ points, event }) => {
    if (block.links[points[0].customdata]) follow(block.links[points[0].customdata], event);
  });
  // Where each row has a link, its name leads there too.
  if (block.layout.yaxis.ticktext?.length !== block.links.length) return;
  plot.classList.add("j-linked-rows");
  plot.addEventListener("click", (event) => {
    const row = all(plot, ".ytick").findIndex((tick) => tick.contains(/** @type {Node} */ (event.target)));
    if (row >= 0) follow(block.links[row], event);
  });
}

/**
 * For print: white, titled, and without the slider's marker.
 * @param {Py.Figure} block
 */
async function saveChart(block) {
  const light = document.body.appendChild(h("div.j-light.j-root"));
  const { data, layout } = figureOf(block, light, block.print?.width ?? 760);
  light.remove();
  const title = { text: h("span", {}, block.title).innerHTML, x: 0.01, y: 1, yanchor: "top", pad: { t: 10 } };
  // The legend goes under the plot, one entry to a line, so that no number of entries can cover the title.
  const entries = block.layout.showlegend === false ? 0 : data.filter((trace) => trace.showlegend !== false).length;
  const corner = { xref: "container", x: 0.02, xanchor: "left", yref: "container", y: 0.01, yanchor: "bottom" };
  Object.assign(layout, {
    paper_bgcolor: "#fff",
    title,
    legend: { orientation: "h", entrywidth: 1, entrywidthmode: "fraction", ...corner },
    margin: { ...layout.margin, t: "xaxis2" in layout ? 64 : 44 },
    height: (block.print?.height ?? layout.height + 30) + 20 * entries,
  });
  await loadPlotly();
  const { width, height } = layout;
  Plotly.downloadImage(
    { data: data.filter((trace) => trace.meta !== "cursor"), layout },
    { format: "svg", filename: fileName(block.title), width, height },
  );
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => resized.observe(target)),
  { rootMargin: "200px" },
);
const resized = new ResizeObserver((entries) =>
  entries.forEach(({ target }) => drawChart(/** @type {Plot} */ (target))),
);

export function redrawCharts() {
  all(document, ".j-plot.js-plotly-plot").forEach(drawChart);
}

/**
 * Free the charts of a container that is about to be refilled. A part marked `data-kept` will be shown again.
 * @param {Element} container
 */
export function discardCharts(container) {
  for (const plot of all(container, ".j-plot:not(:scope [data-kept] *)")) {
    nearScreen.unobserve(plot);
    resized.unobserve(plot);
    if ("data" in plot) Plotly.purge(plot);
  }
}

/** @param {Py.Figure} block */
export function figure(block) {
  const plot = h("div.j-plot", {
    role: "img",
    "aria-label": block.title,
    style: { height: `${block.layout.height / 15}em`, "min-width": `${block.min_width ?? 0}px` },
  });
  chartData.set(plot, block);
  nearScreen.observe(plot);
  const save = button("SVG", () => saveChart(block), {
    class: "j-quiet",
    "aria-label": `Download as SVG: ${block.title}`,
  });
  return h(
    "figure.j-figure",
    {},
    h("figcaption.j-caption", {}, h("span", {}, block.title), save),
    block.min_width ? scroller(block.title, plot) : plot,
  );
}

/**
 * Put a figure's last trace at these points.
 * @param {Element} drawn
 * @param {unknown[]} points
 */
export function moveCursor(drawn, [x, y]) {
  const plot = /** @type {Plot} */ (drawn.querySelector(".j-plot"));
  Object.assign(chartData.get(plot)?.data.at(-1) ?? {}, { x, y });
  if (plot.data) Plotly.restyle(plot, { x: [x], y: [y] }, plot.data.length - 1);
}
