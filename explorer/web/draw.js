// The widget of each kind of block in explorer/pages/common/shapes.py. The type check fails if a kind has none.
// Widgets import `draw` in turn, so each must be a function declaration, which exists before its module runs.

import * as blocks from "./blocks.js";
import { figure } from "./charts.js";
import * as lesson from "./lesson.js";
import { readout } from "./live/viewer.js";
import { traces } from "./traces.js";

/**
 * @template {Py.Block["type"]} Type
 * @typedef {Py.Block & { type: Type }} BlockOf
 */

/** @type {() => { [Type in Py.Block["type"]]: (block: BlockOf<Type>) => HTMLElement | null }} */
const widgets = () => ({ ...blocks, ...lesson, figure, readout, traces });

/**
 * @param {Py.Block[]} list
 * @returns {(HTMLElement | null)[]}
 */
export function draw(list) {
  /** @type {Record<string, (block: any) => HTMLElement | null>} */
  const byType = widgets();
  return list.map((block) => byType[block.type](block));
}
