// A worker's side of thread.js: it starts Pyodide, and answers the page's messages.

/** @type {(message: import("./thread.js").FromWorker) => void} */
export const send = (message) => postMessage(message);

/** @param {(message: any) => Promise<string | void>} answer Is given every message but a stop, which gets no reply. */
export function answerMessages(answer) {
  self.onmessage = async ({ data }) => {
    if (data.stop) return;
    try {
      send({ done: true, reply: (await answer(data)) ?? undefined });
    } catch (error) {
      // The libraries also throw strings, and plain objects such as the errors of Pyodide's file system.
      const { name, message } = Object(error);
      const lines = String(message || name || error)
        .trim()
        .split("\n");
      send({ failure: lines.at(-1) || "no cause was given" });
    }
  };
}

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
        if (step !== shown) send({ step: (shown = step) });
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
      send({ failure: String(error) });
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
