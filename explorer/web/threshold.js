// The threshold control of Datasets: one slider for each of three aims. Python worked out every step.

/** @import { Child } from "./dom.js" */
/** @import { BlockOf } from "./draw.js" */
import { figure, moveCursor } from "./charts.js";
import { confusionTable, outcomeSentence } from "./confusion.js";
import { button, fill, h } from "./dom.js";
import { linkTo, remember, state } from "./router.js";
import { formatCount, formatNumber } from "./text.js";
import { BOUNDS } from "./traces/filters.js";

/** @param {number} share */
const toOnePlace = (share) => (100 * share).toFixed(1).replace("-", "−");

/**
 * @param {Py.RoutedStep} routed
 * @param {string} fallback
 * @param {(text: string, outcome: string, fallbackOutcome: string) => Child} link
 */
function routingSentence({ n_fixed, n_broken, accuracy, random_accuracy, gain: [low, high] }, fallback, link) {
  const verdict = Number(low) > 0 ? "better than" : Number(high) < 0 ? "worse than" : "not clearly different from";
  const bounds = low == null || high == null ? "" : ` (${toOnePlace(low)} to ${toOnePlace(high)} points)`;
  return h(
    "p",
    {},
    [`Sending them to ${fallback} fixes `, link(formatCount(n_fixed), "wrong", "right")],
    [" and breaks ", link(formatCount(n_broken), "right", "wrong"), ". Accuracy becomes "],
    h("span.j-strong", {}, `${toOnePlace(accuracy)}%`),
    `, which is ${verdict} the ${toOnePlace(random_accuracy)}% of routing at random${bounds}.`,
  );
}

/** @param {BlockOf<"threshold">} block */
export function threshold(block) {
  const chart = figure(block.figure);
  const [question, shown] = [h("span"), h("div.j-stack", { "aria-live": "polite" })];
  let aim = block.aims.find(({ name }) => name === state.aim) ?? block.aims[0];

  function show() {
    const { percent, cut, n_caught, n_alarms, routed } = aim.steps[input.valueAsNumber];
    fill(question, `${aim.question}: `, h("output", {}, `${percent}%`));
    input.setAttribute("aria-valuetext", `${percent}%`);
    moveCursor(chart, cut == null ? [[], []] : [[n_alarms / block.n_right], [n_caught / block.n_wrong]]);
    if (cut == null)
      return fill(
        shown,
        h(
          "p",
          {},
          `These answers cannot guarantee ${percent}% with this score. Allow a higher rate, or choose another score.`,
        ),
      );
    const counts = { nWrong: block.n_wrong, nRight: block.n_right, nCaught: n_caught, nAlarms: n_alarms };
    /** @type {(outcome: string, isFlagged: boolean) => import("./source.js").State} */
    const traces = (outcome, isFlagged) => ({ ...block.traces, outcome, [aim.sides[isFlagged ? 0 : 1]]: String(cut) });
    /** @type {Parameters<typeof routingSentence>[2]} */
    const routedLink = (text, outcome, value) =>
      linkTo({ ...traces(outcome, true), column: block.fallback_column, value }, {}, text);
    const rule = `Flag scores ${BOUNDS[aim.sides[0]].words} ${formatNumber(cut, 15)}. `;
    const sentence = h("p", {}, rule, outcomeSentence(counts), " ", aim.promise.replace("{}", `${percent}%`));
    const table = confusionTable(counts, (text, outcome, isFlagged) => linkTo(traces(outcome, isFlagged), {}, text));
    fill(
      shown,
      h("div.j-threshold", {}, sentence, table),
      routed && routingSentence(routed, block.fallback, routedLink),
    );
  }

  /** @type {HTMLInputElement} */
  const input = h("input", {
    type: "range",
    name: "threshold",
    "data-focus": "threshold",
    min: 0,
    oninput: show,
    onchange: () => remember({ [aim.name]: String(aim.steps[input.valueAsNumber].percent), cut: null }),
  });

  /** @param {Py.Aim} chosen */
  function choose(chosen) {
    aim = chosen;
    const percents = aim.steps.map((step) => step.percent);
    const wanted = Number(state[aim.name]) || aim.default;
    input.max = String(percents.length - 1);
    input.valueAsNumber = Math.max(
      0,
      percents.findLastIndex((percent) => percent <= wanted),
    );
    choices.forEach((choice, i) => choice.setAttribute("aria-pressed", String(block.aims[i] === aim)));
    show();
  }

  const choices = block.aims.map((one) =>
    button(one.label, () => {
      remember({ aim: one.name });
      choose(one);
    }),
  );
  choose(aim);
  const aims = h(
    "div.j-buttons",
    { role: "group", "aria-label": "Set the threshold by" },
    h("span.j-muted", {}, "Set the threshold by"),
    choices,
  );
  return h("div.j-stack", {}, chart, h("div.j-slider", {}, aims, h("label", {}, question, input)), shown);
}
