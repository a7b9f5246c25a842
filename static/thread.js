// The page's side of a Web Worker. `answerMessages` in interpreter.js is the worker's side.

/**
 * The first message is the setup. Each is answered by any number of steps or patches, and then by `done` or a `failure`.
 * @typedef {{ step?: string, patch?: string, done?: boolean, reply?: string, failure?: string }} FromWorker
 */

/**
 * Start a worker, and send it its setup. It answers one message at a time.
 * @param {string} url
 * @param {object} setup
 * @param {(part: FromWorker) => void} onloading
 */
export function startThread(url, setup, onloading) {
  const worker = new Worker(url, { type: "module" });
  /** @type {(message: FromWorker) => void} */
  let receive = () => {};
  let hasEnded = false;
  worker.onmessage = ({ data }) => receive(data);
  worker.onerror = (event) => receive({ failure: event.message ?? "its script did not load" });

  /** @type {(message: object, onpart: (part: FromWorker) => void) => Promise<string | undefined>} */
  const send = (message, onpart) =>
    new Promise((resolve, reject) => {
      if (hasEnded) return reject(new Error("it was unloaded"));
      receive = (part) => {
        if (part.failure) reject(new Error(part.failure));
        else if (part.done) resolve(part.reply);
        else onpart(part);
      };
      worker.postMessage(message);
    });
  const ready = send({ setup }, onloading);
  // The next message waits for this, because even a stopped answer takes a moment to end.
  let latest = ready.catch(() => {});

  /**
   * The worker's reply. If the setup failed, so does every message.
   * @param {object} message
   * @param {(part: FromWorker) => void} onpart
   * @param {AbortSignal} [signal] Cuts the answer short.
   */
  function ask(message, onpart, signal) {
    const stop = () => worker.postMessage({ stop: true });
    const reply = latest.then(async () => {
      await ready;
      if (signal?.aborted) return;
      signal?.addEventListener("abort", stop);
      return send(message, onpart).finally(() => signal?.removeEventListener("abort", stop));
    });
    latest = reply.catch(() => {});
    return reply;
  }

  /** End the worker, and free its memory. */
  function end() {
    hasEnded = true;
    worker.terminate();
    receive({ failure: "you cancelled it" });
  }

  return { ready, ask, end };
}
