// The site's model, as the Live page calls it. Nothing of it is loaded until the visitor runs a prompt and agrees.

/** @import { FromWorker } from "../thread.js" */
/** @import { Model } from "../../explorer/web/live/model.js" */
import { button, fill, h, messageOf, progress } from "../../explorer/web/dom.js";
import { startThread } from "../thread.js";
import { deleteButton, downloadOffer, explained, notStored, requireAbility } from "./notices.js";
import { deleteWeights, storedWeights } from "./weights.js";

/**
 * Resolves when the signal aborts, which may be never.
 * @param {AbortSignal} [signal]
 * @returns {Promise<undefined>}
 */
const whenAborted = (signal) =>
  new Promise((resolve) =>
    signal?.aborted ? resolve(undefined) : signal?.addEventListener("abort", () => resolve(undefined)),
  );

/** @param {string} path */
const absolute = (path) => new URL(path, location.href).href;

/**
 * @param {Py.Runtime} runtime
 * @param {Py.SiteModel} site
 * @returns {Model}
 */
export function browserModel(runtime, site) {
  const [notice, storage] = [h("div.j-notice"), h("span")];
  /** @type {ReturnType<typeof startThread> | undefined} Set from when the model begins to load. */
  let thread;

  function unload() {
    thread?.end();
    thread = undefined;
  }

  /** Offer to delete the weights if they are stored, and return whether they are. */
  async function showStorage() {
    const isStored = Boolean(await storedWeights(site.weights));
    const ondelete = async () => {
      unload();
      await deleteWeights();
      await showStorage();
    };
    fill(storage, isStored && deleteButton(site, ondelete));
    return isStored;
  }

  /** Load the model. That goes on if the run that asked for it is stopped. */
  function start() {
    const [bar, weights] = [
      h("div", {}, progress("Starting")),
      { ...site.weights, urls: site.weights.urls.map(absolute) },
    ];
    fill(notice, h("div.j-sources", {}, bar, button("Cancel", unload, { class: "j-quiet" })));
    const setup = { runtime, folder: absolute(site.folder), weights };
    const started = startThread(`${runtime.folder}/live/worker.js`, setup, ({ step = "" }) =>
      fill(bar, progress(step)),
    );
    started.ready.then(
      async () => fill(notice, !(await showStorage()) && notStored()),
      () => {
        fill(notice);
        showStorage();
      },
    );
    return started;
  }

  /**
   * Whether the visitor agrees to the download, and does not stop the run first.
   * @param {AbortSignal} [signal]
   */
  async function agrees(signal) {
    const agreed = new Promise((resolve) =>
      fill(
        notice,
        downloadOffer(runtime, site, () => resolve(true)),
      ),
    );
    const answer = await Promise.race([agreed, whenAborted(signal)]);
    fill(notice);
    return Boolean(answer);
  }

  /** @type {Model["call"]} */
  async function call(asked, onpatch, signal, onstep) {
    onstep?.("");
    if (!thread) {
      // Pinning a word is not asking for the model to be loaded.
      if ("word" in asked.request) throw new Error("No model is running here.");
      requireAbility(site);
      const isStored = await showStorage();
      if (signal?.aborted || !(isStored || (await agrees(signal)))) return;
      thread ??= start();
    }
    let refusal = "";
    /** @param {FromWorker} part */
    const onpart = ({ step, patch: text = "" }) => {
      if (signal?.aborted) return;
      if (step) return onstep?.(step);
      const patch = JSON.parse(text);
      refusal = patch.set.error ?? "";
      if (!refusal) onpatch(patch);
    };
    const outcome = thread.ask({ call: JSON.stringify(asked) }, onpart, signal).then(
      () => refusal,
      (error) => {
        unload();
        return explained(site, messageOf(error));
      },
    );
    const problem = await Promise.race([outcome, whenAborted(signal)]);
    if (problem) throw new Error(problem);
  }

  showStorage();
  return { offer: site.offer, call, answersFirst: true, notice, storage };
}
