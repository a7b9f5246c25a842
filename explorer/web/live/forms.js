// The Live page's forms: the prompt with its settings, an edit of the readout that is shown, and a second prompt.

/** @import { Offer, RunCall } from "./model.js" */
import { button, field, fill, h, select } from "../dom.js";
import { draw } from "../draw.js";

/**
 * @typedef {object} PromptActions
 * @property {() => void} run
 * @property {() => void} enter Called when Enter is pressed in the box.
 * @property {(text: string) => void} followUp
 * @property {() => void} stop
 */

/**
 * A box in which Enter sends the text, and Shift with Enter starts a new line.
 * @param {string} label
 * @param {() => void} send
 */
function promptBox(label, send) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  };
  return h("textarea", { rows: 1, "aria-label": label, "data-focus": label, onkeydown });
}

/**
 * @param {Offer} offer
 * @param {PromptActions} actions
 */
export function promptForm(offer, actions) {
  const prompt = Object.assign(promptBox("Prompt", actions.enter), { placeholder: "Ask your own question" });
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
    response: h("textarea", { rows: 1, placeholder: "Leave it empty, and the model answers" }),
    pins: h("input", { type: "text" }),
  };
  const summary = h("summary");
  const settings = h(
    "form.j-controls",
    { oninput: summarise, onsubmit: (event) => event.preventDefault() },
    offer.models.length > 1 && field("Model", inputs.model),
    field("Format", inputs.format),
    offer.protocols.length > 1 && field("Protocol", inputs.protocol),
    field("New tokens", inputs.newTokens),
    field("Start of the answer", inputs.prefill),
    field("Words to pin, with commas between", inputs.pins),
    h("div.j-columns", {}, field("System prompt", inputs.system), field("Context", inputs.context)),
    h("div.j-columns", {}, field("An answer to read", inputs.response)),
    h(
      "p.j-note",
      {},
      offer.about,
      offer.protocols.length > 1 && " A published detector gives a score only under its own protocol.",
    ),
    button("Reset", () => use({})),
  );

  // A setting that does not apply is greyed out, and every one that is not at its default is named above the fold.
  function summarise() {
    const { format, protocol, newTokens, system, context, prefill, response, pins, model } = inputs;
    prefill.disabled = format.value !== "chat";
    system.disabled = context.disabled = prefill.disabled || protocol.value === "router";
    newTokens.disabled = protocol.value === "campaign";
    const named = [
      response.value.trim() && "a given answer",
      offer.models.length > 1 && model.value,
      format.selectedIndex > 0 && format.value,
      protocol.selectedIndex > 0 && `${protocol.value} protocol`,
      !newTokens.disabled && newTokens.value !== String(offer.newTokens) && `${newTokens.value} new tokens`,
      applied(context) && "a context",
      applied(prefill) && "a prefilled answer",
      pins.value && "pins",
      !system.disabled &&
        system.value !== offer.system &&
        (system.value ? `system prompt “${system.value}”` : "no system prompt"),
    ].filter(Boolean);
    fill(summary, "Settings", named.length > 0 && [": ", h("span.j-muted", {}, named.join(", "))]);
  }

  /** @param {HTMLInputElement | HTMLTextAreaElement} input */
  const applied = (input) => (input.disabled ? "" : input.value);

  /** @returns {RunCall} */
  function call() {
    const [system, context, prefill] = [inputs.system, inputs.context, inputs.prefill].map(applied);
    const request = {
      prompt: { text: prompt.value, system, context, prefill, raw: inputs.format.value !== "chat", history: [] },
      max_new_tokens: applied(inputs.newTokens) ? Number(inputs.newTokens.value) : null,
      pins: inputs.pins.value.split(",").flatMap((word) => word.trim() || []),
      protocol: inputs.protocol.value,
      response: inputs.response.value.trim() || undefined,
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

  const stop = button("Stop", actions.stop, { hidden: true });
  const followUp = button("Follow up", () => actions.followUp(prompt.value), {
    title: "Ask this as the next turn of the conversation below, with that conversation's settings",
    hidden: true,
  });
  summarise();
  return {
    row: h("div.j-ask", {}, prompt, button("Run", actions.run, { class: "j-button j-primary" }), followUp, stop),
    settings: h("details.j-settings", {}, summary, settings),
    prompt,
    call,
    use,
    values: () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value])),
    followUp,
    /**
     * Show the buttons that can be used now.
     * @param {Py.Readout | undefined} own The reader's own readout, if it is the one shown.
     * @param {boolean} isRunning
     */
    enable(own, isRunning) {
      stop.hidden = !isRunning;
      followUp.hidden = !own?.stop || own.prompt.raw;
    },
  };
}

/**
 * @param {Offer} offer
 * @param {(intervention: Py.InterventionFields) => void} onedit
 */
export function editForm(offer, onedit) {
  const kinds = ["Swap", "Ablate", "Steer"].map((name) => [name.toLowerCase(), name]);
  const kind = select("edit", kinds, "swap", (value) => (form.dataset.kind = value));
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
  const help = h("p.j-note");
  const form = h(
    "form.j-edit",
    { onsubmit, "data-kind": "swap" },
    help,
    field("Kind of edit", kind),
    field("Word", word),
    h("div.j-swap", {}, field("Swap it for", other)),
    h("div.j-steer", {}, field("Strength", strength)),
    field("Layers", layers),
    h("label.j-check.j-steer", {}, throughout, "The answer too"),
    h("button.j-button", {}, "Run the edit"),
  );
  /** @param {string} text A token. Typed bare, a word means its form after a space. */
  const suggest = (text) => (word.value = /^ \S+$/.test(text) ? text.slice(1) : `"${text}"`);
  /** @param {string} name The selected prompt's, if there are two. */
  const describe = (name) =>
    fill(
      help,
      "Change what the middle layers hold, and run again: swap one word for another, remove one (ablate), or add one ",
      "(steer). ",
      name && h("span.j-strong", {}, `This edits the ${name.toLowerCase()}; select a cell of the other to edit that.`),
    );
  const inApp = () => h("div", {}, draw([{ type: "needsApp", what: "An edit runs in torch, which" }]));
  return { element: offer.strength === null ? inApp() : form, suggest, describe };
}

/** @param {(text: string) => void} oncompare */
export function compareForm(oncompare) {
  const send = () => oncompare(text.value);
  const [text, help] = [promptBox("Second prompt", send), h("p.j-note")];
  let suggested = "";
  /** @param {Py.PromptFields} first The prompt that is shown. Its text is offered to be changed, unless one was typed. */
  function describe(first) {
    if (text.value === suggested) text.value = first.text;
    suggested = first.text;
    const how = first.raw ? "as raw text, which the model continues and does not answer" : "as a question in chat";
    fill(
      help,
      `Change a word or two, and see both side by side. Like the first, and with its settings, it runs ${how}.`,
    );
  }
  return { element: h("div", {}, help, h("div.j-ask", {}, text, button("Run it beside the first", send))), describe };
}
