// The trace card, and the small parts that it shares with the Live page.

/** @import { Child } from "./dom.js" */
import { keyEntry, label } from "./canvas.js";
import { button, h } from "./dom.js";
import { heatmapOf } from "./heatmap.js";
import { source } from "./source.js";
import { formatNumber } from "./text.js";

const NOT_FOR_GIVEN = " It was trained only on the model's own answers, and this one was given.";

/**
 * @param {number[]} profile
 * @param {{ right?: number[], wrong?: number[] }} typical
 */
function profileChart(profile, typical) {
  const title = "Entropy by layer at answer onset";
  /** @type {[colour: string, values: number[], name: string][]} */
  const profiles = [
    ["right", typical.right ?? [], "Typical right"],
    ["wrong", typical.wrong ?? [], "Typical wrong"],
    ["ink", profile, "This answer"],
  ];
  const lines = profiles.filter(([, values]) => values.length > 1);
  const all = lines.flatMap(([, values]) => values);
  const [low, high] = [
    Math.floor(Math.min(...all)),
    Math.max(Math.ceil(Math.max(...all)), Math.floor(Math.min(...all)) + 1),
  ];
  /** @param {number} value */
  const y = (value) => 112 - (104 * (value - low)) / (high - low);
  /** @param {number[]} values */
  const points = (values) => values.map((value, i) => `${26 + (288 * i) / (values.length - 1)},${y(value)}`).join(" ");
  const drawing = h(
    "svg:svg.j-profile",
    { viewBox: "0 0 320 132", role: "img", "aria-label": title },
    [low, high].map((value) => [
      h("svg:line", { x1: 26, x2: 314, y1: y(value), y2: y(value) }),
      label(20, y(value) + 3, String(value), "end"),
    ]),
    label(26, 127, "first of the middle layers", "start"),
    label(314, 127, "last", "end"),
    lines.map(([colour, values]) => h("svg:polyline", { points: points(values), class: `j-line-${colour}` })),
  );
  const key = lines.map(([colour, , name]) => keyEntry(colour, name));
  return h("div", {}, h("h3", {}, `${title}: higher is less decided`), drawing, h("div.j-key", {}, key));
}

/** @param {{ drivers: Py.Driver[] }} block */
export function drivers({ drivers }) {
  const largest = Math.max(...drivers.map((driver) => Math.abs(driver.push)), 1e-9);
  /** @param {Py.Driver} driver */
  const row = ({ label, value, push }) => {
    const bar = {
      width: `${(50 * Math.abs(push)) / largest}%`,
      [push > 0 ? "left" : "right"]: "50%",
      background: `var(--${push > 0 ? "wrong" : "right"})`,
    };
    const amount = (push > 0 ? "+" : "") + formatNumber(push);
    return h(
      "li",
      {},
      h("span", {}, label, " ", h("span.j-muted", {}, formatNumber(value))),
      h("span.j-bar", {}, h("i", { style: bar })),
      h("span", {}, amount),
    );
  };
  return h(
    "div",
    {},
    h("h3", {}, "What drove the score"),
    h("ul.j-drivers", {}, drivers.map(row)),
    h("p.j-note", {}, "Pushes on the log-odds; positive is towards wrong."),
  );
}

/** @param {string} outcome */
export const outcomeChip = (outcome) => h(`span.j-chip.j-is-${outcome}`, {}, outcome);

/** @param {Py.Card} card */
function liveButtons(card) {
  const [{ runLive }, { prompt, answer }] = [source, card];
  if (!runLive || !prompt) return null;
  return h(
    "p.j-note",
    {},
    answer && button("Open in Live", () => runLive(card, answer), { class: "j-button j-primary" }),
    button("Generate afresh", () => runLive(card, "")),
    h("br"),
    answer && "Live reads this very answer at every layer. ",
    "A fresh answer may differ, even on the same model.",
  );
}

/** @param {Py.CardRisk} risk */
function riskInWords({ score, detector, is_in_sample }) {
  const trained =
    is_in_sample && " That detector was trained on this dataset, so its scores here are not a test of it.";
  return [h("span.j-strong", {}, score.toFixed(2)), ` under ${detector}, which Live uses too.`, trained];
}

/**
 * @param {Py.Card} card
 * @param {() => void} onclose
 */
export function traceCard(card, onclose) {
  /** @type {(name: string, content: Child) => Child} */
  const entry = (name, content) => content && [h("dt", {}, name), h("dd", {}, content)];
  /** @type {(summary: string, text?: string) => Child} */
  const folded = (summary, text) => text && h("details", {}, h("summary", {}, summary), text);
  const context =
    card.context && card.context.length > 400 ? folded(`${card.context.slice(0, 120)}…`, card.context) : card.context;
  const details = Object.entries(card.details)
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");
  const hasText = Boolean(card.prompt || card.answer);
  const facts = h(
    "dl.j-facts",
    {},
    entry("System", card.system),
    entry("Context", context),
    entry("Prompt", card.prompt),
    entry(
      "Answer",
      hasText && [
        h("span.j-strong", {}, card.answer ?? "None recorded."),
        card.made_with.given_answers && h("span.j-muted", {}, " (given, not generated)"),
        folded("Raw text, past the end of the turn", card.raw_answer),
      ],
    ),
    entry("Reference", hasText && (card.reference ?? "None is shown for this trace.")),
    entry("Graded by", [card.grader ?? "Not recorded", ". ", [card.grade_note, card.caveat].filter(Boolean).join(" ")]),
    entry("Risk", card.risk && [riskInWords(card.risk), card.made_with.given_answers && NOT_FOR_GIVEN]),
    entry(
      "Score",
      card.score == null
        ? `None under ${card.score_label}.`
        : `${formatNumber(card.score)} (${card.score_label}; ${card.direction > 0 ? "higher" : "lower"} is riskier; ${card.scored})`,
    ),
    entry("Columns", hasText ? folded("Show", details) : details),
  );
  return h(
    "article.j-card",
    { tabindex: -1, "aria-label": "Trace card" },
    h(
      "div.j-caption",
      {},
      h("span", {}, outcomeChip(card.outcome), " ", card.id),
      button("Close", onclose, { class: "j-quiet" }),
    ),
    h(
      "div.j-columns",
      {},
      facts,
      h(
        "div.j-stack",
        {},
        card.profile.length > 1 && profileChart(card.profile, card.typical),
        card.drivers.length > 0 && drivers(card),
      ),
    ),
    heatmapOf(card),
    liveButtons(card),
  );
}
