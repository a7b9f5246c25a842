// Plotly figures: loaded on first use, drawn when they scroll near, and themed from the stylesheet's variables.

let plotlyLoaded;
const chartData = new WeakMap();

function themed(value, element) {
  const style = getComputedStyle(element);
  const resolve = (key, item) => {
    const name = /color$|^\d+$/.test(key) && typeof item === "string" && item.match(/^var\((--[\w-]+)\)$/);
    return name ? style.getPropertyValue(name[1]).trim() : item;
  };
  return JSON.parse(JSON.stringify(value), resolve);
}

// Charts grow with the page's type, as they must when presenting.
const zoomOf = (element) => parseFloat(getComputedStyle(element.closest(".j-root")).fontSize) / 15;

function figureOf(block, element, width) {
  const size = zoomOf(element) * (width < 480 ? 10.5 : 12.5);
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
    height: block.layout.height * zoomOf(element),
    margin: { l: 10, r: 12, t: 30 * zoomOf(element), b: 10, ...block.layout.margin },
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", ...block.layout.legend },
    xaxis: axis(block.layout.xaxis),
    yaxis: axis(block.layout.yaxis),
  };
  const zoomed = ({ marker, ...trace }) => ({ ...trace, marker: marker?.size ? { ...marker, size: marker.size * zoomOf(element) } : marker });
  return themed({ data: block.data.map(zoomed), layout }, element);
}

async function drawChart(plot) {
  await (plotlyLoaded ??= loadScript(source.plotly));
  const block = chartData.get(plot);
  if (!plot.isConnected || !plot.clientWidth) return;
  const { data, layout } = figureOf(block, plot, plot.clientWidth);
  const isNew = !plot.data;
  await Plotly.react(plot, data, layout, { displayModeBar: false });
  if (isNew) plot.on("plotly_click", ({ points }) => block.links[points[0].customdata] && go(block.links[points[0].customdata]));
}

// For print: white, titled, and without the slider's marker.
async function saveChart(block) {
  const light = document.body.appendChild(h("div.j-light.j-root"));
  const { data, layout } = figureOf(block, light, block.print?.width ?? 760);
  light.remove();
  const title = { text: h("span", {}, block.title).innerHTML, x: 0.01, y: 1, yanchor: "top", pad: { t: 10 } };
  Object.assign(layout, { paper_bgcolor: "#fff", title, margin: { ...layout.margin, t: 80 }, height: block.print?.height ?? layout.height + 50 });
  await (plotlyLoaded ??= loadScript(source.plotly));
  const { width, height } = layout;
  Plotly.downloadImage({ data: data.filter((trace) => trace.meta !== "cursor"), layout }, { format: "svg", filename: fileName(block.title), width, height });
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => resized.observe(target)),
  { rootMargin: "200px" },
);
const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => drawChart(target)));

function redrawCharts() {
  document.querySelectorAll(".j-plot.js-plotly-plot").forEach(drawChart);
}

function discardCharts(container, spared) {
  for (const plot of container.querySelectorAll(".j-plot")) {
    if (spared?.contains(plot)) continue;
    nearScreen.unobserve(plot);
    resized.unobserve(plot);
    if (plot.data) Plotly.purge(plot);
  }
}

widgets.figure = (block) => {
  const plot = h("div.j-plot", { role: "img", "aria-label": block.title, style: { height: `${block.layout.height / 15}em` } });
  chartData.set(plot, block);
  nearScreen.observe(plot);
  const save = button("SVG", () => saveChart(block), { class: "j-quiet", "aria-label": `Download as SVG: ${block.title}` });
  return h("figure.j-figure", {}, h("figcaption.j-caption", {}, h("span", {}, block.title), save), plot);
};

// Put a figure's last trace at these points.
function moveCursor(figure, [x, y]) {
  const plot = figure.querySelector(".j-plot");
  Object.assign(chartData.get(plot).data.at(-1), { x, y });
  if (plot.data) Plotly.restyle(plot, { x: [x], y: [y] }, plot.data.length - 1);
}
