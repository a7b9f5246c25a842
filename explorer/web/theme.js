// Python's figures hold the light theme's colours. This swaps each for the colour that the reader's theme gives it.

/** @type {Map<string, string> | undefined} From a light colour, or `var(--name)`, to the stylesheet's variable. */
let variables;

function readVariables() {
  const rules = [...document.querySelectorAll("style")].flatMap((style) => [...(style.sheet?.cssRules ?? [])]);
  const light = rules
    .filter((rule) => rule instanceof CSSStyleRule)
    .find((rule) => rule.selectorText.includes(".j-light"));
  const found = new Map();
  for (const name of light?.style ?? [])
    found.set(light?.style.getPropertyValue(name).trim(), name).set(`var(${name})`, name);
  return found;
}

/**
 * A copy of a figure, in the theme that `element` has.
 * @template Figure
 * @param {Figure} figure
 * @param {Element} element
 * @returns {Figure}
 */
export function themed(figure, element) {
  const names = (variables ??= readVariables());
  const style = getComputedStyle(element);
  /** @type {(value: unknown) => unknown} */
  const recolour = (value) => {
    if (Array.isArray(value)) return value.map(recolour);
    const name = typeof value === "string" && names.get(value);
    return name ? style.getPropertyValue(name).trim() : value;
  };
  return JSON.parse(JSON.stringify(figure), (key, value) => (/color(scale|way)?$/.test(key) ? recolour(value) : value));
}
