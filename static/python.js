// The page's side of worker.js. Nothing of the runtime is loaded until the visitor asks for something that needs it.

/** @import { FileHost } from "../explorer/web/upload.js" */
import { messageOf } from "../explorer/web/dom.js";
import { startThread } from "./thread.js";

const NO_FILE = "Your file is held only by the tab that opened it, and only until a reload. It has to be chosen again.";

/**
 * @param {Py.Runtime | null} runtime
 * @param {Record<string, string>} studies The site's own, by name.
 * @returns {FileHost & { ask: (action: string, params: object) => Promise<any>, start: (onstep: (step: string) => void) => void }}
 */
export function pythonHost(runtime, studies) {
  /** @type {ReturnType<typeof startThread> | undefined} */
  let thread;
  /** @type {(step: string) => void} */
  let report = () => {};
  /** @param {{ step?: string }} part */
  const onpart = ({ step = "" }) => report(step);
  let hasAnswered = false;

  /** @type {(action: string, params: object, file?: File) => Promise<any>} */
  async function ask(action, params, file) {
    if (!thread) throw new Error(NO_FILE);
    const text = await thread.ask({ action, params, file }, onpart).catch((error) => {
      if (hasAnswered) throw new Error(`Python failed in this browser (${messageOf(error)}).`);
      thread?.end();
      thread = undefined;
      throw new Error(`Python could not start in this browser (${messageOf(error)}). Try again.`);
    });
    hasAnswered = true;
    const reply = JSON.parse(String(text));
    if (reply.error && !reply.blocks) throw new Error(reply.error);
    return reply;
  }

  /** @param {(step: string) => void} onstep Is told how far the loading has got. */
  function start(onstep) {
    if (!runtime)
      throw new Error("This copy of the site was built without Python for the browser. The app can do this.");
    if (location.protocol === "file:")
      throw new Error(
        "A page opened from disk may not load Python. Serve the site's folder with: python -m http.server",
      );
    report = onstep;
    thread ??= startThread(`${runtime.folder}/worker.js`, { runtime, studies }, onpart);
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
