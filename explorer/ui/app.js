// The app's source: every request goes to Python through Gradio.

/** @import { Source, State } from "../web/source.js" */
/** @import { Trigger } from "./live.js" */
import { withModel } from "../web/live/viewer.js";
import { start } from "../web/shell.js";
import { uploadForm } from "../web/upload.js";
import { appModel, eventCallbacks } from "./live.js";

const STEP_EVERY_MS = 400;

// Names this tab's upload on the server. It is never put in a URL, so a shared link does not share the file.
function visitorKey() {
  const random = () =>
    [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");
  return (sessionStorage.jspaceVisitor ??= random());
}

/**
 * @param {unknown} text When a request fails, Gradio gives an object of its own in place of our JSON.
 * @returns {any}
 */
function replyIn(text) {
  if (!text || typeof text !== "string")
    throw new Error("The app is not answering. Check that it is still running, then reload.");
  const reply = JSON.parse(text);
  if (reply?.error && !reply.blocks) throw new Error(reply.error);
  return reply;
}

/**
 * Only XMLHttpRequest tells how much of a body has been sent.
 * @param {string} route One of those in upload.py.
 * @param {File | string} [body]
 * @param {(event: ProgressEvent) => void} [onprogress]
 */
async function post(route, body, onprogress) {
  const request = new XMLHttpRequest();
  request.open("POST", `jspace/file/${route}`);
  request.setRequestHeader("X-Visitor", visitorKey());
  request.upload.onprogress = onprogress ?? null;
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  return replyIn(request.status === 200 && request.responseText);
}

/**
 * The reply to a request, with a report of what the server is doing for as long as it takes.
 * @param {Promise<Py.FileForm>} reply
 * @param {(step: string) => void} report
 */
function followed(reply, report) {
  let isWaiting = true;
  const look = async () => {
    const step = isWaiting && (await post("step").catch(() => ""));
    if (!isWaiting) return;
    if (step) report(step);
    setTimeout(look, STEP_EVERY_MS);
  };
  setTimeout(look, STEP_EVERY_MS);
  return reply.finally(() => (isWaiting = false));
}

/** @type {(route: string, file: File, report: (step: string) => void) => Promise<Py.FileForm>} */
function sendFile(route, file, report) {
  /** @param {ProgressEvent} event */
  const onprogress = ({ loaded, total }) =>
    report(loaded < total ? `Sending ${file.name}: ${Math.floor((100 * loaded) / total)}%` : `Reading ${file.name}`);
  return followed(post(`${route}?${new URLSearchParams({ name: file.name })}`, file, onprogress), report);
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
 * @param {Pick<Source, "pages" | "plotly" | "home"> & { live: Py.Offer | string, upload: Py.FormSettings }} config
 */
export async function mount(server, trigger, config) {
  // The Live page's events are snippets of script, which cannot import.
  Object.assign(window, { JSpace: eventCallbacks });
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
    lab: call("lab"),
    status: call("status"),
  };
  const live =
    typeof config.live === "string" ? { whyNoModel: config.live } : withModel(appModel(trigger, config.live));
  const [top, body] = [await element("#j-top"), await element("#j-body")];
  start({ isApp: true, ...config, ...requests, ...live }, top, body);
  top.append(
    uploadForm(config.upload, {
      send: (file, report) => sendFile("send", file, report),
      join: (file, report) => sendFile("join", file, report),
      open: (chosen, report) => followed(post("open", JSON.stringify(chosen)), report),
      form: () => post("form"),
      results: () => post("results"),
    }),
  );
}
