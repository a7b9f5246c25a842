// The prompt and answer as running text, each token shaded by the band's entropy after it.

/** @import { Pane } from "./panes.js" */
import { fill, h } from "../dom.js";
import { visible } from "../text.js";
import { topWords } from "./grid.js";
import { lensIn, positionIn } from "./panes.js";

const N_WORDS = 6;
/** @type {Record<string, string>} */
const STOPS = { limit: "cut off at the token limit", "at once": "the model stopped at once" };

/** @param {Py.Run} run */
const bandRows = ({ layers, band }) =>
  layers.flatMap((layer, row) => (layer >= band[0] && layer <= band[1] ? row : []));

/**
 * By position. Empty if the lens has no layer in the band.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 */
export function bandEntropies(run, view) {
  const rows = bandRows(run);
  const { entropy } = run.lenses[lensIn(run, view)];
  return rows.length ? entropy.map((column) => rows.reduce((sum, row) => sum + column[row], 0) / rows.length) : [];
}

/**
 * The word-like tokens with the most probability in the band's stored top tens.
 * @param {Py.Run} run
 * @param {string} kind
 * @param {number} position
 */
function bandWords(run, kind, position) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const { text, prob } of bandRows(run).flatMap((row) => topWords(run, kind, position, row, true)))
    totals.set(text.trim(), (totals.get(text.trim()) ?? 0) + prob);
  return [...totals]
    .sort((a, b) => b[1] - a[1])
    .slice(0, N_WORDS)
    .map(([text]) => text);
}

/**
 * Tokens that spell one character are labelled "猫 1/3" and so on. In running text the last shows it.
 * @param {string} label
 */
function inText(label) {
  const [, character, part, parts] = label.match(/^(.+) (\d)\/(\d)$/s) ?? [];
  return character ? (part === parts ? character : "") : label;
}

/**
 * @param {Pane} pane
 * @param {Py.ViewSettings} view Owned by the explorer, which calls `refresh` or `reveal` after it changes.
 * @param {(position: number) => void} onselect
 */
export function transcript({ run, name }, view, onselect) {
  const [asked, answer] = [h("span.j-asked-text"), h("span.j-answer")];
  const caption = h("p.j-band-words");
  /** @type {HTMLElement[]} */
  let tokens = [];
  /** @type {number[]} */
  let entropies = [];

  /** @param {number} position */
  function describe(position) {
    const words = bandWords(run, lensIn(run, view), position).join(", ");
    const after = `After “${visible(run.tokens[position])}”, ${entropies[position]?.toFixed(1)} nats: `;
    fill(caption, words ? [h("span.j-muted", {}, after), words] : "This lens has no layer in the band.");
  }

  function reveal() {
    const position = positionIn(run, view);
    tokens.forEach((token, at) => token.classList.toggle("j-chosen", at === position));
    const top = tokens[position].offsetTop;
    if (top < text.scrollTop || top > text.scrollTop + text.clientHeight - 24) text.scrollTop = top - 28;
    describe(position);
  }

  /** @param {number[]} range The entropies that the strongest and palest shades stand for. */
  function refresh([low, high]) {
    entropies = bandEntropies(run, view);
    tokens = run.tokens.map((label, position) => {
      const strength = (high - entropies[position]) / (high - low) || 0;
      const style = { background: `color-mix(in oklab, var(--heat) ${Math.round(100 * strength)}%, var(--paper))` };
      const attributes = { style, onclick: () => onselect(position), onpointerenter: () => describe(position) };
      const isMarkup = /^(<.+>|\n+)$/.test(label);
      return h(
        isMarkup ? "span.j-word.j-markup" : "span.j-word",
        attributes,
        inText(label)
          .replace(/^ (?=\S)/, "")
          .replaceAll("\n", "↵"),
      );
    });
    // An answer's last token is not fed back if the limit falls there, so it has no column.
    const read = run.tokens.slice(run.n_prompt).map(inText).join("").trimStart();
    const unread = run.answer.startsWith(read) && run.answer.slice(read.length);
    // The space before a word stays outside its shading, so that a line may break there.
    const spaced = tokens.map((token, position) => [/^ \S/.test(inText(run.tokens[position])) && " ", token]);
    fill(asked, spaced.slice(0, run.n_prompt));
    fill(answer, spaced.slice(run.n_prompt), unread);
    fill(badge, STOPS[run.stop] && h("span.j-muted", {}, ` (${STOPS[run.stop]})`));
    reveal();
  }

  const badge = h("span");
  const onpointerleave = () => describe(positionIn(run, view));
  const attributes = { tabindex: 0, role: "group", "aria-label": "The prompt and its answer", onpointerleave };
  const text = h("div.j-text", attributes, asked, answer);
  const title = h("h3", {}, name, name && ": ", h("span.j-muted", {}, run.model), badge);
  return { element: h("div.j-transcript", {}, title, text, caption), refresh, reveal };
}
