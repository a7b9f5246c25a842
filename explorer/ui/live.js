// The app's model, as the Live page calls it: through the events of live/ui/events.py, and so through Gradio's queue.

/** @import { Model, Offer } from "../web/live/model.js" */

/** @typedef {(event: string, data: object) => void} Trigger */

/** @type {{ feed: (stream: string) => void, fail: () => void } | undefined} The call that awaits its patches. */
let current;

// What the events call, as `JSpace.name`.
export const eventCallbacks = {
  feedCall: (/** @type {string} */ stream) => current?.feed(stream),
  failCall: () => current?.fail(),
};

/**
 * Each call has a ticket, so that what a stopped call still sends is never taken for the next one's.
 * @param {Trigger} trigger
 * @param {Parameters<Model["call"]>} asked
 * @returns {Promise<void>}
 */
function send(trigger, ...[call, onpatch, signal]) {
  const ticket = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let nRead = 1;
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return resolve();
    const halt = () => {
      trigger("halt", { ticket });
      settle();
    };
    /** @param {string} [error] */
    const settle = (error) => {
      current = undefined;
      signal?.removeEventListener("abort", halt);
      if (error) reject(new Error(error));
      else resolve();
    };
    /** @param {string} stream All that was sent so far: the ticket, a line per patch, and at the end an empty line. */
    const feed = (stream) => {
      if (!stream.startsWith(`${ticket}\n`)) return;
      const lines = stream.split("\n").slice(nRead, -1);
      nRead += lines.length;
      for (const line of lines) {
        const patch = line && JSON.parse(line);
        if (!patch || patch.set.error) return settle(patch.set?.error);
        onpatch(patch);
      }
    };
    current = { feed, fail: () => settle("The app is busy or not answering. Try again.") };
    signal?.addEventListener("abort", halt);
    trigger("call", { ticket, call: JSON.stringify(call) });
  });
}

/**
 * @param {Trigger} trigger Fires an event of the page's component. Give its name as a literal, for server.py to find.
 * @param {Offer} offer
 * @returns {Model}
 */
export function appModel(trigger, offer) {
  let previous = Promise.resolve();
  return { offer, call: (...asked) => (previous = previous.catch(() => {}).then(() => send(trigger, ...asked))) };
}
