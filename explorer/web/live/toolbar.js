// The row above the grid: the lens, and buttons that bring in the display's settings, an edit and a comparison.

/** @import { Child } from "../dom.js" */
import { button, fill, h, keepingFocus, select } from "../dom.js";
import { visible } from "../text.js";
import { pinColour } from "./detail.js";
import { LENS_NAMES, lensesOf, lensIn } from "./panes.js";
import { SHADINGS, shadingIn } from "./shading.js";

/** @type {Record<string, { name: string, stronger: string }>} `stronger` says what a stronger shade means. */
export const COLOURS = {
  entropy: { name: "Colour: entropy", stronger: "surer" },
  prob: { name: "Colour: probability", stronger: "a likelier top token" },
  rank: { name: "Colour: pin's rank", stronger: "a higher rank for" },
};

/** @type {Set<string>} The panels that the reader has opened. They stay open from one readout to the next. */
const opened = new Set();

/**
 * @param {Py.Readout} readout
 * @param {Py.ViewSettings} view
 * @param {object} explorer
 * @param {(changes: Partial<Py.ViewSettings>) => void} explorer.change
 * @param {(word: string) => void} explorer.pin
 * @param {(id: string) => void} explorer.unpin
 * @param {Record<string, Child>} explorer.panels More panels, by the name of the button that opens each.
 */
export function toolbar(readout, view, { change, pin, unpin, panels }) {
  const [lens, colours, chips] = [h("span"), h("span"), h("span")];
  const typed = h("input", { type: "text", maxlength: 100, "aria-label": "Pin a word", placeholder: "Pin a word" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    if (typed.value.trim()) pin(typed.value.trim());
    typed.value = "";
  };
  const pinForm = h("form", { onsubmit }, typed, h("button.j-button", {}, "Pin"));
  const help = h("p.j-note", {}, "Pin a word to follow its rank through the layers. Rank 0 is the likeliest token.");
  const contents = { Display: [h("div.j-tools", {}, colours, chips, pinForm), help], ...panels };

  const toggles = Object.entries(contents).map(([name, content]) => {
    const panel = h("div.j-panel", {}, content);
    const show = () => {
      panel.hidden = !opened.has(name);
      toggle.ariaExpanded = String(opened.has(name));
    };
    const toggle = button(name, () => {
      if (!opened.delete(name)) opened.add(name);
      show();
    });
    show();
    return { toggle, panel };
  });

  /** @type {(key: "lens" | "colour" | "shading", label: string, options: string[][], value: string) => HTMLElement} */
  const menu = (key, label, options, value) =>
    Object.assign(
      select(key, options, value, (chosen) => change({ [key]: chosen })),
      { ariaLabel: label },
    );

  function redraw() {
    const lenses = lensesOf(readout).map((kind) => [kind, LENS_NAMES[kind]]);
    if (lenses.length > 1) lenses.push(["both", "Side by side"]);
    fill(lens, menu("lens", "Lens", lenses, view.lens === "both" ? "both" : lensIn(readout, view)));
    const wordsOnly = h("input", {
      type: "checkbox",
      checked: view.words_only,
      "data-focus": "words",
      onchange: ({ target }) => change({ words_only: target.checked }),
    });
    const names = Object.entries(COLOURS).map(([colour, { name }]) => [colour, name]);
    const shadings = Object.entries(SHADINGS).map(([shading, { name }]) => [shading, name]);
    fill(
      colours,
      menu("colour", "Colour by", names, view.colour),
      menu("shading", "Shade the text by", shadings, shadingIn(view)),
      h("label.j-check", {}, wordsOnly, "Words only"),
    );
    const pins = Object.entries(readout.pins).map(([id, { text, note }], _, every) => [
      button(visible(text), () => change({ pin: id, colour: "rank" }), {
        title: note,
        style: { "--pin": pinColour(readout, id) },
        "data-focus": `pin ${id}`,
        "aria-pressed": String(id === view.pin && view.colour === "rank"),
      }),
      // The charts always follow some word, so the last one stays.
      every.length > 1 && button("×", () => unpin(id), { class: "j-quiet", "aria-label": `Unpin ${visible(text)}` }),
    ]);
    fill(chips, pins);
  }

  const row = h(
    "div.j-tools",
    {},
    lens,
    toggles.map(({ toggle }) => toggle),
  );
  return { elements: [row, ...toggles.map(({ panel }) => panel)], refresh: () => keepingFocus(redraw) };
}
