// The app's source: every request goes to Python through Gradio.

/** @import { Source, State } from "../web/source.js" */
/** @import { Trigger } from "./live.js" */
import { go } from "../web/router.js";
import { start } from "../web/shell.js";
import { formCallbacks, liveRequests } from "./live.js";

// Names this tab's upload on the server. It is never put in a URL, so a shared link does not share the file.
export function visitorKey() {
  const random = () =>
    [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");
  return (sessionStorage.jspaceVisitor ??= random());
}

/**
 * Gradio draws its components in its own time.
 * @param {string} selector
 */
async function element(selector) {
  for (;;) {
    const found = document.querySelector(selector);
    if (found) return found;
    await new Promise(requestAnimationFrame);
  }
}

/**
 * @param {{ answer: (request: object) => Promise<string> }} server
 * @param {Trigger} trigger
 * @param {Pick<Source, "pages" | "plotly" | "home"> & { live: boolean }} config
 */
export async function mount(server, trigger, config) {
  // The forms' events are snippets of script, which cannot import.
  Object.assign(window, { JSpace: { go, visitorKey, ...formCallbacks } });
  /** @type {(action: string) => (params?: State) => Promise<any>} */
  const call =
    (action) =>
    async (params = {}) => {
      const text = await server.answer({ action, params, visitor: visitorKey() }).catch(() => null);
      const reply = text
        ? JSON.parse(text)
        : { error: "The app is not answering. Check that it is still running, then reload." };
      if (reply.error && !reply.blocks) throw new Error(reply.error);
      return reply;
    };
  const requests = { view: call("view"), search: call("search"), card: call("card"), status: call("status") };
  const offer = config.live && (await element("#j-offer")).getAttribute("data-offer");
  const live = offer ? liveRequests(trigger, JSON.parse(offer)) : {};
  start({ isApp: true, ...config, ...requests, ...live }, await element("#j-top"), await element("#j-body"));
}
