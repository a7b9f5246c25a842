// Draws blocks. Widgets that hold other blocks import this, so it imports no widget: the page frame hands them over.

/**
 * @template {Py.Block["type"]} Type
 * @typedef {Py.Block & { type: Type }} BlockOf
 */

/** @type {Record<string, (block: any) => HTMLElement | null>} */
let widgets = {};

/**
 * The type check fails if a kind of block in explorer/pages/common/shapes.py has no widget.
 * @param {{ [Type in Py.Block["type"]]: (block: BlockOf<Type>) => HTMLElement | null }} byType
 */
export function useWidgets(byType) {
  widgets = byType;
}

/** @param {Py.Block[]} list */
export const draw = (list) => list.map((block) => widgets[block.type](block));
