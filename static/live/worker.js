// The Web Worker in which the model runs. It joins worker.py to the engine and the tokenizer, and sends no prompt on.

import { answerMessages, send, startPython } from "../interpreter.js";
import { openEngine } from "./engine.js";
import { openTokenizer } from "./tokenizer.js";
import { downloadWeights, storedWeights, storeWeights } from "./weights.js";

/** @type {{ answer: (call: string, onpatch: (patch: string) => void) => Promise<void> }} */
let python;
let isStopped = false;
self.addEventListener("message", ({ data }) => (isStopped = Boolean(data.stop)));

// A run never gives way by itself, so no message could reach it. A timer would add 4 ms each time.
const { port1, port2 } = new MessageChannel();
async function checkpoint() {
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  if (isStopped) throw new Error("The run was stopped.");
}

/**
 * @param {Py.Weights} weights
 * @param {any} pyodide
 */
async function weightsFile(weights, pyodide) {
  const stored = await storedWeights(weights);
  if (stored) return stored;
  send({ step: "Downloading the model: 0%" });
  // The browser's own SHA-256 needs the whole file in memory, and a secure address.
  const hash = pyodide.pyimport("jspace_explorer.static.live.worker").Sha256();
  const file = await downloadWeights(weights, hash, (percent) => send({ step: `Downloading the model: ${percent}%` }));
  await storeWeights(weights, file);
  return file;
}

/** @param {{ runtime: Py.Runtime, folder: string, weights: Py.Weights }} setup Its addresses are absolute. */
async function start({ runtime, folder, weights }) {
  const pyodide = await startPython(runtime);
  const file = await weightsFile(weights, pyodide);
  send({ step: "Loading the model and its lenses" });
  const manifest = await (await fetch(`${folder}/manifest.json`)).text();
  const engine = await openEngine(folder, JSON.parse(manifest), file, checkpoint);
  const tokenizer = await openTokenizer(folder);
  python = pyodide.pyimport("jspace_explorer.static.live.worker").LiveWorker(manifest, engine, tokenizer);
}

/** @param {string} call */
async function answer(call) {
  send({ step: "Reading the prompt" });
  try {
    await python.answer(call, (patch) => send({ patch }));
  } catch (error) {
    if (!isStopped) throw error;
  }
}

answerMessages(({ setup, call }) => (setup ? start(setup) : answer(call)));
