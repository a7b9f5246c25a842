// The page's side of worker.js.

/** @import { FromWorker, ToWorker } from "./worker.js" */

/**
 * Start a worker. It answers one message at a time.
 * @param {string} url
 */
export function startThread(url) {
  const worker = new Worker(url, { type: "module" });
  /** @type {(message: FromWorker) => void} */
  let receive = () => {};
  worker.onmessage = ({ data }) => receive(data);
  worker.onerror = (event) => receive({ failure: event.message ?? "its script did not load" });

  return {
    /**
     * Settles when the worker has answered in full.
     * @param {ToWorker} message
     * @param {(part: FromWorker) => void} onpart
     * @returns {Promise<void>}
     */
    ask: (message, onpart) =>
      new Promise((resolve, reject) => {
        receive = (part) => {
          if (part.failure) reject(new Error(part.failure));
          else if (part.done) resolve();
          else onpart(part);
        };
        worker.postMessage(message);
      }),
    /** Cut the current answer short. */
    stop: () => worker.postMessage({ stop: true }),
    /** End the worker, and free its memory. */
    end() {
      worker.terminate();
      receive({ failure: "you cancelled it" });
    },
  };
}
