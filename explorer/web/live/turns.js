// Which of a run's tokens the reader wrote. The rest of a chat prompt is its template and its system prompt.

/** @typedef {{ label: string, positions: number[] }} Turn */

/**
 * A token's share of the running text. Tokens that spell one character are labelled "猫 1/3" and so on, and the last
 * of them shows it.
 * @param {string} label
 */
export function inText(label) {
  const [, character, part, parts] = label.match(/^(.+) (\d)\/(\d)$/s) ?? [];
  if (!character) return label;
  return part === parts ? character : "";
}

/**
 * The context, the questions and the earlier answers of a chat prompt, in order, and then any start of the answer.
 * @param {Py.Run} run
 * @returns {Turn[] | undefined} Nothing for raw text, or where the prompt's texts cannot be found among its tokens.
 */
export function turnsOf({ prompt, tokens, n_prompt }) {
  if (prompt.raw) return undefined;
  const pieces = tokens.slice(0, n_prompt).map(inText);
  const text = pieces.join("");
  let length = 0;
  const starts = pieces.map((piece) => (length += piece.length) - piece.length);
  const exchanges = prompt.history.flatMap(([question, answer]) => [
    ["Question", question],
    ["Answer", answer],
  ]);
  const parts = [["Context", prompt.context], ...exchanges, ["Question", prompt.text], ["Start", prompt.prefill]];

  /** @type {Turn[]} */
  const turns = [];
  let end = text.length;
  for (const [label, written] of parts.reverse()) {
    const wanted = written.trim();
    if (!wanted) continue;
    // A turn is closed by a marker such as <|im_end|>. That tells a question "user" from the template's own word.
    const isClosed = label === "Question" || label === "Answer";
    let start = text.lastIndexOf(wanted, end - wanted.length);
    while (start > 0 && isClosed && !/^\s*[<[]/.test(text.slice(start + wanted.length)))
      start = text.lastIndexOf(wanted, start - 1);
    if (start <= 0) return undefined;
    const isInside = (/** @type {number} */ position) =>
      starts[position] < start + wanted.length && starts[position] + Math.max(1, pieces[position].length) > start;
    turns.unshift({ label, positions: [...pieces.keys()].filter(isInside) });
    end = start;
  }
  return turns;
}

/**
 * The positions that are folded away. None are if the reader has opened the template.
 * @param {Py.Run} run
 * @param {Py.ViewSettings} view
 * @returns {Set<number>}
 */
export function foldedPositions(run, view) {
  const turns = view.shows_template ? undefined : turnsOf(run);
  if (!turns) return new Set();
  const written = new Set(turns.flatMap(({ positions }) => positions));
  return new Set([...Array(run.n_prompt).keys()].filter((position) => !written.has(position)));
}
