// Joins the Live page's viewer to its Gradio form in live/ui/form.py.

/** @import { Source } from "../web/source.js" */
import { feedRun, stopRun } from "../web/live/viewer.js";
import { go } from "../web/router.js";

/** @typedef {(event: string, data: object) => void} Trigger */

/** @type {Map<string, (reply: any) => void>} Pins that await their ranks, by ticket. */
const pins = new Map();

/** @param {string} text */
function pinned(text) {
  const reply = JSON.parse(text || "{}");
  pins.get(reply.ticket)?.(reply);
  pins.delete(reply.ticket);
}

// What the form's events call, as `JSpace.name`.
export const formCallbacks = { feedRun, stopRun, pinned };

/**
 * @param {Trigger} trigger Fires an event of the page's component. Give its name as a literal, for server.py to find.
 * @returns {Pick<Source, "runLive" | "pin">}
 */
export function liveRequests(trigger) {
  return {
    runLive(card) {
      go({ page: "live" });
      trigger("bring", { prompt: card.prompt, system: card.system ?? "", context: card.context ?? "" });
    },
    // Pins need the GPU, so they go through Gradio's queue like any model call.
    pin: (shown, word) =>
      new Promise((resolve, reject) => {
        const ticket = `${Date.now()}-${Math.random()}`;
        pins.set(ticket, (reply) => (reply.error ? reject(new Error(reply.error)) : resolve(reply)));
        trigger("pin", { request: JSON.stringify({ ticket, shown, word }) });
      }),
  };
}
