// Starts Pyodide in a worker. Progress goes to the page as `step` messages, and a broken .wasm as a `failure`.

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

/**
 * Pyodide, with the wheels and this project's own package installed.
 * @param {Py.Runtime} runtime
 */
export async function startPython({ archives, n_bytes }) {
  const plainFetch = fetch;
  reportDownloads(n_bytes);
  reportFailedWasm();
  const loading = import(new URL("pyodide.mjs", import.meta.url).href).then(({ loadPyodide }) => loadPyodide());
  const [pyodide, ...contents] = await Promise.all([
    loading,
    ...archives.map(async (name) => (await fetch(new URL(name, import.meta.url))).arrayBuffer()),
  ]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const content of contents) pyodide.unpackArchive(content, "zip", { extractDir });
  self.fetch = plainFetch;
  return pyodide;
}
