// The page frame and the router. All that a view shows is in the URL's query.

let source; // Answers view, search and card requests: the server in the app, shipped files on the site.
let state = {};
let parts;
let latestRequest = 0;
let polling;

// In a URL the page is called `tab`, because Gradio keeps `page` for itself.
function urlOf({ page, ...rest }) {
  const theme = new URLSearchParams(location.search).get("__theme");
  const entries = Object.entries({ tab: page, ...rest, __theme: theme }).filter(([, value]) => value != null && value !== "");
  return `?${new URLSearchParams(entries)}`;
}

function stateOfUrl() {
  const { tab, __theme, ...rest } = Object.fromEntries(new URLSearchParams(location.search));
  return { ...rest, page: tab };
}

function remember(changes, { push = false } = {}) {
  const url = urlOf({ ...state, ...changes });
  history[push ? "pushState" : "replaceState"](null, "", url);
  state = stateOfUrl();
  // A Space runs in a frame, and copies this to the address bar.
  if (source.isApp && window.parent !== window) window.parent.postMessage({ queryString: url.slice(1) }, "https://huggingface.co");
}

function go(wanted, { stay = false } = {}) {
  const samePage = wanted.page === state.page && wanted.step === state.step;
  history.pushState(null, "", urlOf(wanted));
  return show({ toTop: !stay && !samePage });
}

function keepingFocus(redraw) {
  const name = document.activeElement?.dataset?.focus;
  redraw();
  if (name) [...document.querySelectorAll("[data-focus]")].find((node) => node.dataset.focus === name)?.focus({ preventScroll: true });
}

const isWaiting = (blocks) => blocks.some((block) => block.type === "waiting" || isWaiting(block.blocks ?? []));

function showStatus({ progress, problems = [] } = {}) {
  const failed = problems.length > 0 && h("details.j-note", {}, h("summary", {}, "Some studies could not be downloaded"), problems.join(" "));
  if (!(failed && parts.status.querySelector("details"))) fill(parts.status, progress && widgets.waiting({ text: progress }), failed);
}

async function watchDownloads() {
  const status = await source.status();
  showStatus(status);
  if (status.progress) return setTimeout(watchDownloads, 1000);
  // New studies are on offer now. Redraw, unless that would disturb the reader.
  if (parts.wasDownloading && parts.main.querySelector(".j-warning")) show();
}

async function show({ toTop = false } = {}) {
  const mine = ++latestRequest;
  clearTimeout(polling);
  const wanted = stateOfUrl();
  const page = source.pages.find(({ id }) => id === (wanted.page ?? source.home)) ?? source.pages[0];
  parts.main.setAttribute("aria-busy", "true");
  const failure = (error) => ({ state: {}, blocks: [{ type: "text", style: "warning", text: error.message }] });
  const view = await source.view({ ...wanted, page: page.id }).catch(failure);
  if (mine !== latestRequest) return;

  const waiting = isWaiting(view.blocks);
  state = { page: page.id, ...view.state, ...wanted, ...view.state };
  remember({ page: page.id, at: waiting ? wanted.at : null });
  if (wanted.study || page.id !== "lesson") parts.study = view.state.study ?? parts.study;
  document.title = `${page.name} · J-space Explorer`;
  document.body.dataset.page = page.id;
  document.body.classList.toggle("j-presenting", Boolean(state.present));
  const tab = ({ id, name }) => linkTo({ page: id, study: ["datasets", "confounds", "traces"].includes(id) ? parts.study : null }, { "aria-current": id === page.id && "page", "data-focus": `page ${id}` }, name);
  const drawn = JSON.stringify(view.blocks, (key, value) => (value?.type === "waiting" ? "waiting" : value));
  if (waiting && drawn === parts.drawn) {
    const messages = JSON.stringify(view.blocks).match(/(?<="type":"waiting","text":")[^"]*/g);
    parts.main.querySelectorAll(".j-waiting").forEach((node, i) => (node.lastChild.textContent = `${messages[i]}…`));
  } else {
    keepingFocus(() => {
      fill(parts.nav, source.pages.map(tab));
      fill(parts.title, page.question);
      discardCharts(parts.main, stage.element);
      fill(parts.main, draw(view.blocks));
    });
  }
  parts.drawn = drawn;
  parts.main.setAttribute("aria-busy", String(waiting));
  if (toTop || wanted.at === "top") window.scrollTo(0, 0);
  if (wanted.at) [...parts.main.querySelectorAll("[data-anchor]")].find((node) => node.dataset.anchor === wanted.at)?.scrollIntoView();
  if (waiting) polling = setTimeout(show, 500);
}

function setTheme(dark) {
  document.body.classList.toggle("dark", dark);
  redrawCharts();
}

function start(from, top, body) {
  source = from;
  parts = { nav: h("nav.j-pages", { "aria-label": "Pages" }), title: h("h1"), status: h("div"), main: h("div.j-stack.j-view") };
  const theme = button("◐", () => setTheme(!document.body.classList.contains("dark")), { class: "j-quiet j-theme", "aria-label": "Switch between light and dark" });
  fill(top, h("div.j-root.j-top-part", {}, h("div.j-header", {}, linkTo({}, { class: "j-brand" }, "J-space Explorer"), parts.nav, theme), parts.status, parts.title));
  const credit = [
    "The Jacobian lens is by ", { text: "Anthropic", href: "https://github.com/anthropics/jacobian-lens" },
    ". The study and its traces are by ", { text: "solarkyle", href: "https://github.com/solarkyle/jspace" }, ".",
  ];
  fill(body, h("div.j-root", {}, parts.main, h("p.j-note.j-footer", {}, spans(credit))));
  const asked = new URLSearchParams(location.search).get("__theme");
  setTheme(asked === "dark" || (asked !== "light" && matchMedia("(prefers-color-scheme: dark)").matches));
  window.addEventListener("popstate", () => show());
  show();
  source.status?.().then((status) => ((parts.wasDownloading = Boolean(status.progress)), watchDownloads()));
}
