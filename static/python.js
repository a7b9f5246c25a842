// The page's side of worker.js. Nothing of the runtime is loaded until the visitor asks for something that needs it.

/** @import { FileHost } from "../explorer/web/upload.js" */

const NO_FILE = "Your file is held only by the tab that opened it, and only until a reload. It has to be chosen again.";

/**
 * @param {Py.Runtime | null} runtime
 * @param {Record<string, string>} studies The site's own, by name.
 * @returns {FileHost & { ask: (action: string, params: object) => Promise<any>, start: (onstep: (step: string) => void) => void }}
 */
export function pythonHost(runtime, studies) {
  /** @type {Worker | undefined} */
  let worker;
  /** @type {Map<number, { resolve: (reply: any) => void, reject: (error: Error) => void }>} */
  const waiting = new Map();
  /** @type {(step: string) => void} */
  let report = () => {};
  let [count, hasAnswered] = [0, false];

  /** @param {string} cause */
  function giveUp(cause) {
    worker?.terminate();
    worker = undefined;
    waiting.forEach(({ reject }) => reject(new Error(`Python could not start in this browser (${cause}). Try again.`)));
    waiting.clear();
  }

  /** @param {MessageEvent<{ id: number, step?: string, reply?: string, failure?: string }>} event */
  function receive({ data }) {
    if (data.step) return report(data.step);
    if (data.failure && !hasAnswered) return giveUp(data.failure);
    hasAnswered = true;
    const reply = data.reply ? JSON.parse(data.reply) : { error: `Python failed in this browser (${data.failure}).` };
    if (reply.error && !reply.blocks) waiting.get(data.id)?.reject(new Error(reply.error));
    else waiting.get(data.id)?.resolve(reply);
    waiting.delete(data.id);
  }

  /** @type {(action: string, params: object, file?: File) => Promise<any>} */
  const ask = (action, params, file) =>
    new Promise((resolve, reject) => {
      if (!worker) return reject(new Error(NO_FILE));
      waiting.set(++count, { resolve, reject });
      worker.postMessage({ id: count, action, params, file });
    });

  /** @param {(step: string) => void} onstep Is told how far the loading has got. */
  function start(onstep) {
    if (!runtime)
      throw new Error("This copy of the site was built without Python for the browser. The app can do this.");
    if (location.protocol === "file:")
      throw new Error(
        "A page opened from disk may not load Python. Serve the site's folder with: python -m http.server",
      );
    report = onstep;
    if (worker) return;
    worker = new Worker(`${runtime.folder}/worker.js`, { type: "module" });
    worker.onmessage = receive;
    worker.onerror = (event) => giveUp(event.message ?? "its script did not load");
    worker.postMessage({ ...runtime, studies });
  }

  return {
    ask,
    start,
    open(chosen, onstep) {
      report = onstep;
      return ask("open", chosen);
    },
    join(file, onstep) {
      report = onstep;
      return ask("join", { name: file.name }, file);
    },
    results: () => ask("results", {}),
    send(file, onstep) {
      start(onstep);
      return ask("send", { name: file.name }, file);
    },
  };
}
