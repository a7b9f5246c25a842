// The prompt and answer as running text, each token shaded by the band's entropy after it.

/** @import { Pane } from "./panes.js" */
import { button, fill, h } from "../dom.js";
import { lensIn, positionIn } from "./panes.js";
import { inText, turnsOf } from "./turns.js";

/** @type {Record<string, string>} */
const STOPS = { limit: "cut off at the token limit", "at once": "the model stopped at once" };

/**
 * The band's mean entropy by position. Empty if the lens has no layer in the band.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export function bandEntropies(run, view) {
  const rows = run.layers.flatMap((layer, row) => (layer >= run.band[0] && layer <= run.band[1] ? row : []));
  const { entropy } = run.lenses[lensIn(run, view)];
  return rows.length ? entropy.map((column) => rows.reduce((sum, row) => sum + column[row], 0) / rows.length) : [];
}

/**
 * @param {Pane} pane
 * @param {Py.ViewSettings} view Owned by the explorer, which calls `refresh` or `reveal` after it changes.
 * @param {(position: number) => void} onselect
 * @param {() => void} ontemplate Called to fold or unfold the chat template.
 */
export function transcript({ run, name }, view, onselect, ontemplate) {
  const turns = turnsOf(run);
  const [asked, answer, stopped] = [h("div.j-asked-text"), h("span.j-answer"), h("span.j-note")];
  /** @type {HTMLElement[]} */
  let tokens = [];

  function reveal() {
    const chosen = view.hides_detail ? undefined : tokens[positionIn(run, view)];
    for (const token of tokens) token.classList.toggle("j-chosen", token === chosen);
    const top = (chosen?.isConnected ? chosen : answer).offsetTop;
    if (top < text.scrollTop || top > text.scrollTop + text.clientHeight - 24) text.scrollTop = top - 56;
  }

  /** @type {(label: string, ...content: import("../dom.js").Child[]) => HTMLElement} */
  const line = (label, ...content) => h("div.j-turn", {}, h("span.j-note", {}, label), h("div", {}, content));
  /**
   * The space before a word stays outside its shading, so that a line may break there.
   * @param {number[]} positions
   */
  const spaced = (positions) =>
    positions.map((position) => [/^ \S/.test(inText(run.tokens[position])) && " ", tokens[position]]);

  /** @param {number[]} range The entropies that the strongest and palest shades stand for. */
  function refresh([low, high]) {
    const entropies = bandEntropies(run, view);
    tokens = run.tokens.map((label, position) => {
      const strength = Math.max(0, Math.min(1, (high - entropies[position]) / (high - low) || 0));
      const style = { background: `color-mix(in oklab, var(--heat) ${Math.round(100 * strength)}%, var(--paper))` };
      const title = entropies.length > 0 && `Middle layers' entropy: ${entropies[position].toFixed(1)} nats`;
      const shown = inText(label)
        .replace(/^ (?=\S)/, "")
        .replaceAll("\n", "↵");
      const tag = /^(<.+>|\n+)$/.test(label) ? "span.j-word.j-markup" : "span.j-word";
      return h(tag, { style, title, onclick: () => onselect(position) }, shown);
    });
    const positions = [...tokens.keys()];
    const whole = [{ label: "Prompt", positions: positions.slice(0, run.n_prompt) }];
    const lines = (!view.shows_template && turns) || whole;
    fill(
      asked,
      lines.map((turn) => line(turn.label, spaced(turn.positions))),
    );
    // The answer's newest tokens have no column yet, and its last has none if the limit falls there.
    const read = run.tokens.slice(run.n_prompt).map(inText).join("").trimStart();
    const unread = run.answer.startsWith(read) && run.answer.slice(read.length);
    fill(answer, spaced(positions.slice(run.n_prompt)), unread);
    fill(stopped, STOPS[run.stop] && ` (${STOPS[run.stop]})`);
    marker.ariaExpanded = String(Boolean(view.shows_template));
    reveal();
  }

  const marker = button("Chat template", ontemplate, {
    class: "j-button j-marker",
    "data-focus": `template ${name}`,
    title: "The markup and the system prompt that the model sees around the question",
  });
  const attributes = { role: "group", "aria-label": "The prompt and its answer" };
  const text = h("div.j-text", attributes, asked, line("Answer", answer, stopped));
  const title = h("h3", {}, name, name && ": ", h("span.j-muted", { title: run.model }, run.model.split("/").pop()));
  return { element: h("div.j-transcript", {}, h("header", {}, title, turns && marker), text), refresh, reveal };
}
