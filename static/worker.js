// The Web Worker that runs worker.py. It fetches only the runtime, and the visitor's file never leaves it.

import { startPython } from "./interpreter.js";

/**
 * @typedef {{ id: number, action: string, params: object, file?: File }} Asked
 * @typedef {Py.Runtime & { studies: Record<string, string> }} Setup
 */

/** @param {Setup} setup */
async function start({ studies, ...runtime }) {
  const pyodide = await startPython(runtime);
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
