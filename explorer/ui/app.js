// The app's source: every request goes to Python through Gradio.

/** @import { Source, State } from "../web/source.js" */
/** @import { Trigger } from "./live.js" */
import { start } from "../web/shell.js";
import { uploadForm } from "../web/upload.js";
import { formCallbacks, liveRequests } from "./live.js";

// Names this tab's upload on the server. It is never put in a URL, so a shared link does not share the file.
function visitorKey() {
  const random = () =>
    [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");
  return (sessionStorage.jspaceVisitor ??= random());
}

/**
 * @param {string | undefined} text
 * @returns {any}
 */
function replyIn(text) {
  if (!text) throw new Error("The app is not answering. Check that it is still running, then reload.");
  const reply = JSON.parse(text);
  if (reply?.error && !reply.blocks) throw new Error(reply.error);
  return reply;
}

/**
 * @param {string} route One of those in upload.py.
 * @param {BodyInit} [body]
 */
async function post(route, body) {
  const sent = fetch(`jspace/file/${route}`, { method: "POST", headers: { "X-Visitor": visitorKey() }, body });
  return replyIn(
    await sent.then(
      (response) => (response.ok ? response.text() : undefined),
      () => undefined,
    ),
  );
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
 * @param {Pick<Source, "pages" | "plotly" | "home"> & { live: boolean, upload: Py.FormSettings }} config
 */
export async function mount(server, trigger, config) {
  // The forms' events are snippets of script, which cannot import.
  Object.assign(window, { JSpace: formCallbacks });
  /** @type {(action: string) => (params?: State) => Promise<any>} */
  const call =
    (action) =>
    async (params = {}) =>
      replyIn(await server.answer({ action, params, visitor: visitorKey() }).catch(() => undefined));
  const requests = {
    view: call("view"),
    parts: call("parts"),
    audit: call("audit"),
    card: call("card"),
    status: call("status"),
  };
  const offer = config.live && (await element("#j-offer")).getAttribute("data-offer");
  const live = offer ? liveRequests(trigger, JSON.parse(offer)) : {};
  const [top, body] = [await element("#j-top"), await element("#j-body")];
  start({ isApp: true, ...config, ...requests, ...live }, top, body);
  top.append(
    uploadForm(config.upload, {
      send: (file) => post(`send?${new URLSearchParams({ name: file.name })}`, file),
      join: (file) => post(`join?${new URLSearchParams({ name: file.name })}`, file),
      open: (chosen) => post("open", JSON.stringify(chosen)),
      form: () => post("form"),
      results: () => post("results"),
    }),
  );
}
