// The site's source: it selects among files that Python wrote, and computes no statistic.

const [loading, received] = [new Map(), new Map()];

// A large file holds its JSON deflated, as a base64 string.
function unpacked(data) {
  if (typeof data !== "string") return data;
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function load(key) {
  const forget = (error) => (loading.delete(key), Promise.reject(error));
  if (!loading.has(key)) loading.set(key, loadScript(`data/${key}.js`).then(() => unpacked(received.get(key)), forget));
  return loading.get(key);
}

const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

// The first view that agrees with most of what was asked, earlier choices counting for more. Defaults come first.
async function exportedView(wanted) {
  const views = await load(source.views[wanted.page]);
  const fit = ([state]) => Object.keys(state).reduce((sum, name, i) => sum + (wanted[name] && wanted[name] === state[name] ? 2 ** -i : 0), 0);
  const [state, key] = views.reduce((best, view) => (fit(view) > fit(best) ? view : best));
  const view = structuredClone(await load(key));
  const unmet = Object.keys(state).filter((name) => wanted[name] && wanted[name] !== state[name]);
  if (unmet.length) view.blocks.unshift({ type: "needsApp", what: `That choice (${unmet.map((name) => `${name}: ${wanted[name]}`).join(", ")}) is not on this site, so this is the nearest view. It` });
  return view;
}

async function rowOf({ size, shards }, row) {
  return (await load(shards[Math.floor(row / size)]))[row % size];
}

// The same filters and order as `find_traces` in explorer/analysis/search.py.
async function findTraces(index, values, query) {
  const tests = [];
  const within = async (key, label) => {
    if (!key) throw new Error("This site has no such column. The app can filter by any.");
    const { codes, labels } = await load(key);
    tests.push((row) => labels[codes[row]] === label);
  };
  if (["wrong", "right", "ungraded"].includes(query.outcome)) tests.push((row) => index.outcomes[row] === query.outcome[0]);
  if (query.scored) tests.push((row) => values[row] != null && index.outcomes[row] !== "u");
  if (query.min) tests.push((row) => values[row] != null && values[row] >= Number(query.min));
  if (query.below) tests.push((row) => values[row] != null && values[row] < Number(query.below));
  if (query.answer) await within(index.answer, query.answer);
  if (query.truth) await within(index.truth, query.truth);
  if (query.column) await within(own(index.columns, query.column), query.value);
  let rows = (await load(index.groups[query.group])).filter((row) => tests.every((test) => test(row)));
  const needle = (query.q ?? "").trim().toLowerCase();
  if (needle) {
    const texts = await Promise.all(rows.map((row) => rowOf(index.text, row)));
    rows = rows.filter((_, i) => [texts[i].id, texts[i].prompt, texts[i].answer, texts[i].reference].join("\n").toLowerCase().includes(needle));
  }
  const sign = query.sort === "safest" ? 1 : -1;
  const compare = (a, b) => (values[a] == null) - (values[b] == null) || sign * (values[a] - values[b]);
  return query.sort === "order" ? rows : rows.sort(compare);
}

async function searchTraces(query) {
  const index = await load(source.traces[query.study]);
  const values = await load(index.scores[query.score][query.partition]);
  const [found, size] = [await findTraces(index, values, query), Number(query.page_size)];
  const page = Math.max(1, Math.min(parseInt(query.p) || 1, Math.ceil(found.length / size)));
  const shown = query.p === "all" ? found : found.slice((page - 1) * size, page * size);
  const rows = await Promise.all(shown.map(async (row) => ({ ...(await rowOf(index.text, row)), score: values[row] })));
  return { total: found.length, page, rows };
}

async function traceOf(query) {
  const index = await load(source.traces[query.study]);
  const row = (await load(index.ids)).indexOf(query.trace);
  if (row < 0) throw new Error(`This study has no trace “${query.trace}”.`);
  const cards = index.cards[query.partition];
  return rowOf(cards.shards[Math.floor(row / cards.size)] ? cards : index.cards.dataset, row);
}

widgets.needsApp = ({ what }) => {
  const where = source.appUrl
    ? h("a", { href: source.appUrl + urlOf(stateOfUrl()) }, "Open this page in the app.")
    : ["Run ", h("span.j-code", {}, "python app.py"), " from the project's source to start the app."];
  return h("p.j-warning", {}, `${what} needs Python, and this site has no server. `, where);
};

window.JSpace = {
  receive: (key, value) => received.set(key, value),
  mount(config) {
    const requests = { view: exportedView, search: searchTraces, card: traceOf };
    start({ ...config, ...requests }, document.querySelector("#j-top"), document.querySelector("#j-body"));
  },
};
