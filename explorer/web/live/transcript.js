// The prompt and answer as running text, each token shaded by the read that produced it.

/** @import { Pane } from "./panes.js" */
import { button, fill, h } from "../dom.js";
import { positionIn } from "./panes.js";
import { SHADINGS, shadingIn, tokenValues } from "./shading.js";
import { inText, turnsOf } from "./turns.js";

/** @type {Record<string, string>} */
const STOPS = { limit: "cut off at the token limit", "at once": "the model stopped at once" };

/**
 * @param {Pane} pane
 * @param {Py.ViewSettings} view Owned by the explorer, which calls `refresh` or `reveal` after it changes.
 * @param {(position: number) => void} onselect
 * @param {() => void} ontemplate Called to fold or unfold the chat template.
 * @param {(() => void) | undefined} onremove Given if the pane can be removed.
 */
export function transcript({ run, name }, view, onselect, ontemplate, onremove) {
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

  /** @param {number[]} range The values that the strongest and palest shades stand for. */
  function refresh([low, high]) {
    const values = tokenValues(run, view);
    /** @param {number | undefined} value */
    function shaded(value) {
      if (value === undefined) return {};
      const strength = Math.max(0, Math.min(1, (high - value) / (high - low) || 0));
      const style = { background: `color-mix(in oklab, var(--heat) ${Math.round(100 * strength)}%, var(--paper))` };
      return { style, title: `${SHADINGS[shadingIn(view)].measure}: ${value.toFixed(1)} nats` };
    }
    tokens = run.tokens.map((label, position) => {
      const shown = inText(label)
        .replace(/^ (?=\S)/, "")
        .replaceAll("\n", "↵");
      const tag = /^(<.+>|\n+)$/.test(label) ? "span.j-word.j-markup" : "span.j-word";
      return h(tag, { ...shaded(values[position]), onclick: () => onselect(position) }, shown);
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
    fill(answer, spaced(positions.slice(run.n_prompt)), unread && h("span", shaded(values[tokens.length]), unread));
    fill(stopped, run.stop ? STOPS[run.stop] && ` (${STOPS[run.stop]})` : " … (unfinished)");
    marker.ariaExpanded = String(Boolean(view.shows_template));
    reveal();
  }

  const marker = button("Chat template", ontemplate, {
    class: "j-button j-marker",
    "data-focus": `template ${name}`,
    title: "The markup and the system prompt that the model sees around the question",
  });
  const attributes = { role: "group", "aria-label": "The prompt and its answer" };
  const text = h("div.j-text", attributes, asked, line(run.given ? "Given" : "Answer", answer, stopped));
  const title = h("h3", {}, name, name && ": ", h("span.j-muted", { title: run.model }, run.model.split("/").pop()));
  const remove = onremove && button("Remove", onremove, { class: "j-quiet", "aria-label": `Remove: ${name}` });
  return { element: h("div.j-transcript", {}, h("header", {}, title, remove, turns && marker), text), refresh, reveal };
}
