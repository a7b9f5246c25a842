// The Live page's two forms: the prompt with its settings, and an edit of the readout that is shown.

/** @import { Call, Offer } from "./model.js" */
import { button, field, fill, h, select } from "../dom.js";

/**
 * @typedef {object} PromptActions
 * @property {(call: Call) => void} run
 * @property {(text: string) => void} followUp
 * @property {(text: string) => void} compare
 * @property {() => void} stop
 */

/**
 * @param {Offer} offer
 * @param {PromptActions} actions
 */
export function promptForm(offer, actions) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    run();
  };
  const placeholder = "Ask a question";
  const prompt = h("textarea", { rows: 1, "aria-label": "Prompt", placeholder, "data-focus": "prompt", onkeydown });
  /** @type {(name: string, values: string[]) => HTMLSelectElement} */
  const menu = (name, values) =>
    select(
      name,
      values.map((value) => [value, value || "the best that fits"]),
      values[0],
      summarise,
    );
  const inputs = {
    model: menu("model", offer.models),
    format: menu("format", ["chat", "raw text"]),
    protocol: menu("protocol", offer.protocols),
    newTokens: h("input", { type: "number", min: 0, max: offer.maxNewTokens, value: offer.newTokens }),
    system: h("textarea", { rows: 1 }, offer.system),
    context: h("textarea", { rows: 1 }),
    prefill: h("input", { type: "text" }),
    pins: h("input", { type: "text" }),
  };
  const summary = h("summary");
  const settings = h(
    "form.j-controls",
    { oninput: summarise, onsubmit: (event) => event.preventDefault() },
    offer.models.length > 1 && field("Model", inputs.model),
    field("Format", inputs.format),
    field("Protocol", inputs.protocol),
    field("New tokens", inputs.newTokens),
    field("Start of the answer", inputs.prefill),
    field("Words to pin, with commas between", inputs.pins),
    h("div.j-columns", {}, field("System prompt", inputs.system), field("Context", inputs.context)),
    h("p.j-note", {}, offer.about, " A published detector gives a score only under its own protocol."),
    button("Reset", () => use({})),
  );

  // A setting that does not apply is greyed out, and every one that does is named above the fold.
  function summarise() {
    const { format, protocol, newTokens, system, context, prefill, pins, model } = inputs;
    prefill.disabled = format.value !== "chat";
    system.disabled = context.disabled = prefill.disabled || protocol.value === "router";
    newTokens.disabled = protocol.value === "campaign";
    const named = [
      offer.models.length > 1 && model.value,
      format.value,
      protocol.selectedIndex > 0 && `${protocol.value} protocol`,
      !newTokens.disabled && newTokens.value !== String(offer.newTokens) && `${newTokens.value} new tokens`,
      applied(context) && "a context",
      applied(prefill) && "a prefilled answer",
      pins.value && "pins",
      applied(system) && `system prompt “${system.value}”`,
    ];
    fill(summary, "Settings: ", h("span.j-muted", {}, named.filter(Boolean).join(", ")));
  }

  /** @param {HTMLInputElement | HTMLTextAreaElement} input */
  const applied = (input) => (input.disabled ? "" : input.value);

  /** @returns {Call} */
  function call() {
    const [system, context, prefill] = [inputs.system, inputs.context, inputs.prefill].map(applied);
    const request = {
      prompt: { text: prompt.value, system, context, prefill, raw: inputs.format.value !== "chat", history: [] },
      max_new_tokens: applied(inputs.newTokens) ? Number(inputs.newTokens.value) : null,
      pins: inputs.pins.value.split(",").flatMap((word) => word.trim() || []),
      protocol: inputs.protocol.value,
    };
    return { request, model: inputs.model.value };
  }

  /** @param {Partial<Record<keyof typeof inputs, string>>} values The other settings go back to their defaults. */
  function use(values) {
    settings.reset();
    for (const [name, input] of Object.entries(inputs))
      input.value = values[/** @type {keyof typeof inputs} */ (name)] ?? input.value;
    summarise();
  }

  const run = () => actions.run(call());
  const stop = button("Stop", actions.stop, { disabled: true });
  const followUp = button("Follow up", () => actions.followUp(prompt.value), {
    title: "Ask this as the next turn of the conversation below",
  });
  const compare = button("Compare", () => actions.compare(prompt.value), {
    title: "Run this beside the prompt below, with that prompt's settings",
  });
  summarise();
  return {
    row: h("div.j-ask", {}, prompt, button("Run", run, { class: "j-button j-primary" }), followUp, compare, stop),
    settings: h("details.j-settings", {}, summary, settings),
    prompt,
    call,
    use,
    /**
     * @param {Py.Readout | undefined} shown
     * @param {boolean} isRunning
     */
    enable(shown, isRunning) {
      stop.disabled = !isRunning;
      compare.disabled = !shown?.stop;
      followUp.disabled = !shown?.stop || shown.prompt.raw;
    },
  };
}

/**
 * @param {Offer} offer
 * @param {(intervention: Py.InterventionFields) => void} onedit
 */
export function editForm(offer, onedit) {
  const kinds = ["Swap", "Ablate", "Steer"].map((name) => [name.toLowerCase(), name]);
  const kind = select("edit", kinds, "swap", (value) => (element.dataset.kind = value));
  const [word, other, layers] = ["", "", "the band"].map((placeholder) => h("input", { type: "text", placeholder }));
  const strength = h("input", { type: "number", step: "any", value: offer.strength });
  const throughout = h("input", { type: "checkbox" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const common = { word: word.value.trim(), layers: layers.value };
    if (kind.value === "swap") onedit({ ...common, kind: "swap", new: other.value.trim() });
    else if (kind.value === "ablate") onedit({ ...common, kind: "ablate" });
    else onedit({ ...common, kind: "steer", strength: Number(strength.value), throughout: throughout.checked });
  };
  const element = h(
    "form.j-edit",
    { onsubmit, "data-kind": "swap" },
    field("Edit", kind),
    field("Word", word),
    h("div.j-swap", {}, field("Swap it for", other)),
    h("div.j-steer", {}, field("Strength", strength)),
    field("Layers", layers),
    h("label.j-check.j-steer", {}, throughout, "The answer too"),
    h("button.j-button", {}, "Run the edit"),
  );
  /** @param {string} text A token. Typed bare, a word means its form after a space. */
  const suggest = (text) => (word.value = /^ \S+$/.test(text) ? text.slice(1) : `"${text}"`);
  return { element, suggest };
}
