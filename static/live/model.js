// The site's model, as the Live page calls it. Nothing of it is loaded until the visitor runs a prompt and agrees.

/** @import { Model } from "../../explorer/web/live/model.js" */
import { button, fill, h, messageOf, progress } from "../../explorer/web/dom.js";
import { deleteButton, downloadOffer, explained, notStored, requireAbility } from "./notices.js";
import { startThread } from "./thread.js";
import { deleteWeights, storedWeights } from "./weights.js";

/** @typedef {ReturnType<typeof startThread>} Thread */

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
  /** @type {{ thread: Thread, ready: Promise<Thread> } | undefined} Set from when the model begins to load. */
  let started;
  // The worker's latest call. The next one waits for it, because a stopped call ends only at its next checkpoint.
  let latest = Promise.resolve();

  function unload() {
    started?.thread.end();
    started = undefined;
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

  /** @param {Thread} thread */
  async function load(thread) {
    const [step, weights] = [h("div"), { ...site.weights, urls: site.weights.urls.map(absolute) }];
    fill(step, progress("Starting"));
    fill(notice, h("div.j-sources", {}, step, button("Cancel", unload, { class: "j-quiet" })));
    try {
      const setup = { runtime, folder: absolute(site.folder), weights };
      await thread.ask({ setup }, (part) => fill(step, progress(part.step ?? "")));
    } catch (error) {
      unload();
      fill(notice);
      await showStorage();
      throw error;
    }
    fill(notice, !(await showStorage()) && notStored());
    return thread;
  }

  /** Load the model. That goes on if the run that asked for it is stopped. */
  function start() {
    const thread = startThread(`${runtime.folder}/live/worker.js`);
    return { thread, ready: load(thread) };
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

  /**
   * Put one call to the worker, and return the message with which it refused, if it did.
   * @param {Thread} thread
   * @param {Parameters<Model["call"]>} asked
   */
  async function answer(thread, ...[call, onpatch, signal]) {
    let refusal = "";
    if (signal?.aborted) return refusal;
    signal?.addEventListener("abort", thread.stop);
    try {
      await thread.ask({ call: JSON.stringify(call) }, (part) => {
        const patch = JSON.parse(part.patch ?? "");
        refusal = patch.set.error ?? "";
        if (!refusal && !signal?.aborted) onpatch(patch);
      });
    } catch (error) {
      unload();
      throw error;
    } finally {
      signal?.removeEventListener("abort", thread.stop);
    }
    return refusal;
  }

  /** @type {Model["call"]} */
  async function call(asked, onpatch, signal, onstep) {
    onstep?.("");
    if (!started) {
      // Pinning a word is not asking for the model to be loaded.
      if ("word" in asked.request) throw new Error("No model is running here.");
      requireAbility(site);
      const isStored = await showStorage();
      if (signal?.aborted || !(isStored || (await agrees(signal)))) return;
      started ??= start();
    }
    const { ready } = started;
    const answered = latest.then(async () => {
      const thread = await Promise.race([ready, whenAborted(signal)]);
      if (!thread || signal?.aborted) return "";
      if (thread !== started?.thread) throw new Error("it was unloaded");
      onstep?.("Reading the prompt");
      return answer(thread, asked, onpatch, signal);
    });
    const outcome = answered.catch((error) => explained(site, messageOf(error)));
    latest = outcome.then(() => {});
    const problem = await Promise.race([outcome, whenAborted(signal)]);
    if (problem) throw new Error(problem);
  }

  showStorage();
  return { offer: site.offer, call, answersFirst: true, notice, storage };
}
