// The Web Worker that runs worker.py. It fetches only the runtime, and the visitor's file never leaves it.

/**
 * @typedef {{ id: number, action: string, params: object, file?: File }} Asked
 * @typedef {Py.Runtime & { studies: Record<string, string> }} Setup
 */

/**
 * Pyodide makes its own requests, so they are counted here.
 * @param {number} total
 */
function reportDownloads(total) {
  const plainFetch = fetch;
  let [received, shown] = [0, ""];
  self.fetch = async (...request) => {
    const response = await plainFetch(...request);
    if (!response.ok) throw new Error(`Could not load ${response.url}`);
    const counter = new TransformStream({
      transform(chunk, output) {
        const percent = Math.floor((100 * (received += chunk.length)) / total);
        const step = percent < 100 ? `Loading Python into your browser: ${percent}%` : "Starting Python";
        if (step !== shown) postMessage({ step: (shown = step) });
        output.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(counter), response);
  };
}

// If its .wasm does not arrive whole, Pyodide only logs a warning, and then waits for ever.
function reportFailedWasm() {
  const instantiate = WebAssembly.instantiateStreaming;
  WebAssembly.instantiateStreaming = (...request) =>
    instantiate(...request).catch((error) => {
      postMessage({ failure: String(error) });
      throw error;
    });
}

/** @param {Setup} setup */
async function start({ archives, n_bytes, studies }) {
  reportDownloads(n_bytes);
  reportFailedWasm();
  const loading = import(new URL("pyodide.mjs", import.meta.url).href).then(({ loadPyodide }) => loadPyodide());
  const [pyodide, ...contents] = await Promise.all([
    loading,
    ...archives.map(async (name) => (await fetch(name)).arrayBuffer()),
  ]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const content of contents) pyodide.unpackArchive(content, "zip", { extractDir });
  const report = (/** @type {string} */ step) => postMessage({ step });
  return pyodide.pyimport("jspace_explorer.static.worker").Worker(JSON.stringify(studies), report);
}

/** @type {Promise<{ answer: (action: string, params: string, content?: Uint8Array) => string }> | undefined} */
let python;

// The first message is the setup, and each later one a request.
/** @param {MessageEvent<Setup | Asked>} event */
self.onmessage = async ({ data }) => {
  if ("archives" in data) return void (python = start(data));
  try {
    const worker = await python;
    if (data.file) postMessage({ step: `Reading ${data.file.name}` });
    const content = data.file && new Uint8Array(await data.file.arrayBuffer());
    postMessage({ id: data.id, reply: worker?.answer(data.action, JSON.stringify(data.params), content) });
  } catch (error) {
    // Pyodide also throws plain objects, such as its file system's errors.
    const { name, message } = Object(error);
    const cause = String(message || name || "no cause was given");
    postMessage({ id: data.id, failure: cause.trim().split("\n").at(-1) });
  }
};
