// The Web Worker that runs worker.py. It fetches only the runtime, and the visitor's file never leaves it.

import { answerMessages, send, startPython } from "./interpreter.js";

/** @type {{ answer: (action: string, params: string, content?: Uint8Array) => string }} */
let python;

/** @param {{ runtime: Py.Runtime, studies: Record<string, string> }} setup */
async function start({ runtime, studies }) {
  const pyodide = await startPython(runtime);
  const report = (/** @type {string} */ step) => send({ step });
  python = pyodide.pyimport("jspace_explorer.static.worker").Worker(JSON.stringify(studies), report);
}

/** @param {{ action: string, params: object, file?: File }} request */
async function answer({ action, params, file }) {
  if (file) send({ step: `Reading ${file.name}` });
  return python.answer(action, JSON.stringify(params), file && new Uint8Array(await file.arrayBuffer()));
}

answerMessages((message) => (message.setup ? start(message.setup) : answer(message)));
