// The graphs of graphs.py, run by onnxruntime-web. This file moves tensors between them, and computes no statistic.

import { openTensors, widened } from "./weights.js";

/**
 * @typedef {{ data: any }} Tensor
 * @typedef {(inputs: Record<string, Tensor>) => Promise<Record<string, Tensor>>} Graph
 */

// More threads gain little on matrices of this size.
const MAX_THREADS = 4;
// The head takes this many rows at a time, because each row needs several copies of the whole vocabulary.
const ROWS_PER_HEAD = 60;
const EMBEDDINGS = "model.embed_tokens.weight";

/** @param {Float32Array[]} parts */
function joined(parts) {
  const whole = new Float32Array(parts.reduce((length, part) => length + part.length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}

/**
 * Give a buffer's memory back now. Left to the garbage collector, the copies made while loading would add up.
 * @param {ArrayBufferLike} buffer
 */
const free = (buffer) => /** @type {any} */ (buffer).transfer(0);

/** @param {string} url */
async function bytesAt(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`could not load ${url}`);
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * @param {string} folder The address of the model's folder.
 * @param {Py.ModelManifest} manifest
 * @param {Blob} weights The model's safetensors file.
 * @param {() => Promise<void>} checkpoint Awaited before each graph is run. It throws to end the run.
 */
export async function openEngine(folder, { architecture, fitted_lenses }, weights, checkpoint) {
  const { n_layers, width, n_kv_heads, head_width, vocab_size } = architecture;
  const ort = await import(`${folder}/ort.wasm.min.mjs`);
  // Threads need cross-origin isolation, which only a host that sets headers can give.
  ort.env.wasm.numThreads = crossOriginIsolated ? Math.min(MAX_THREADS, navigator.hardwareConcurrency) : 1;
  ort.env.wasm.wasmPaths = `${folder}/`;
  /** @type {(data: Float32Array, ...shape: number[]) => Tensor} */
  const floats = (data, ...shape) => new ort.Tensor("float32", data, shape);
  /** @type {(data: number[], ...shape: number[]) => Tensor} */
  const integers = (data, ...shape) => new ort.Tensor("int32", data, shape);

  /**
   * @param {Uint8Array} graph
   * @param {Record<string, Uint16Array>} halves Its weights in bf16, by name. They are freed.
   * @returns {Promise<Graph>}
   */
  async function open(graph, halves = {}) {
    const externalData = Object.entries(halves).map(([path, some]) => ({ path, data: widened(some).buffer }));
    Object.values(halves).forEach(({ buffer }) => free(buffer));
    const session = await ort.InferenceSession.create(graph, { externalData });
    externalData.forEach(({ data }) => free(data));
    return async (inputs) => {
      await checkpoint();
      return session.run(inputs);
    };
  }

  // The head is opened first. It is held twice while it loads, and the blocks then reuse that room.
  const tensors = await openTensors(weights);
  const head = await open(await bytesAt(`${folder}/head.onnx`), {
    "embed_tokens.weight": await tensors.read(EMBEDDINGS),
    "norm.weight": await tensors.read("model.norm.weight"),
  });
  /** @type {Record<string, Graph>} The logit lens has no graph. */
  const lenses = {};
  for (const kind of fitted_lenses) {
    const graph = await bytesAt(`${folder}/${kind}.onnx`);
    lenses[kind] = await open(graph);
    free(graph.buffer);
  }
  const blockGraph = await bytesAt(`${folder}/block.onnx`);
  /** @type {Graph[]} */
  const blocks = [];
  for (let layer = 0; layer < n_layers; layer++) {
    const prefix = `model.layers.${layer}.`;
    const names = tensors.names.filter((name) => name.startsWith(prefix));
    const halves = await Promise.all(names.map(tensors.read));
    const byName = Object.fromEntries(names.map((name, index) => [name.slice(prefix.length), halves[index]]));
    blocks.push(await open(blockGraph, byName));
  }
  let notWords = new Float32Array(vocab_size);

  /**
   * The head graph's outputs by name, each flattened row by row.
   * @param {Float32Array[]} rows
   * @param {number[][][]} ranked For each row, the groups of token ids to rank.
   * @param {number} topK
   */
  async function summarise(rows, ranked, topK) {
    /** @type {Record<string, Float32Array[]>} */
    const parts = {};
    for (let start = 0; start < rows.length; start += ROWS_PER_HEAD) {
      const groups = ranked.slice(start, start + ROWS_PER_HEAD);
      const outputs = await head({
        rows: floats(joined(rows.slice(start, start + ROWS_PER_HEAD)), groups.length, width),
        ranked: integers(groups.flat(2), groups.length, groups[0].length, groups[0][0].length),
        top_k: new ort.Tensor("int64", [topK], [1]),
        not_words: floats(notWords, vocab_size),
      });
      for (const [name, { data }] of Object.entries(outputs))
        (parts[name] ??= []).push(Float32Array.from(data, Number));
    }
    return Object.fromEntries(Object.entries(parts).map(([name, some]) => [name, joined(some)]));
  }

  /** @type {(matrix: Float32Array, index: number) => Float32Array} */
  const rowOf = (matrix, index) => matrix.subarray(index * width, (index + 1) * width);

  /**
   * One pass over a text, as `Pass` in live/run/engine.py describes it.
   * @param {number[]} ids The tokens that the next step will run.
   */
  function start(ids) {
    const empty = floats(new Float32Array(), 1, n_kv_heads, 0, head_width);
    const cache = blocks.map(() => ({ keys: empty, values: empty }));
    /** @type {Float32Array[][]} By layer, then by position. */
    const residuals = blocks.map(() => []);

    async function step() {
      const nTokens = residuals[0].length + ids.length;
      const lengths = { last_position: integers([nTokens - 1], 1), n_tokens: integers([nTokens]) };
      // The embeddings are read from the file, which saves holding a second copy of the head.
      const embedded = await Promise.all(ids.map(async (id) => widened(await tensors.readRow(EMBEDDINGS, id))));
      let hidden = floats(joined(embedded), ids.length, width);
      for (const [layer, block] of blocks.entries()) {
        const { new_residuals, new_keys, new_values } = await block({ residuals: hidden, ...cache[layer], ...lengths });
        [hidden, cache[layer]] = [new_residuals, { keys: new_keys, values: new_values }];
        residuals[layer].push(...ids.map((_, index) => rowOf(hidden.data, index)));
      }
      const { top_ids, top_log_p } = await summarise([rowOf(hidden.data, ids.length - 1)], [[[0]]], 1);
      ids = [top_ids[0]];
      return [top_ids[0], top_log_p[0]];
    }

    /**
     * Read some layers at some positions. The rows come position by position.
     * @param {string} lens
     * @param {number[]} positions
     * @param {number[]} layers
     * @param {number[][][]} ranked For each position, the groups of token ids to rank.
     * @param {number} topK
     */
    async function read(lens, positions, layers, ranked, topK) {
      const byLayer = joined(residuals.flatMap((ofLayer) => positions.map((position) => ofLayer[position])));
      const moved = lenses[lens]
        ? (await lenses[lens]({ residuals: floats(byLayer, n_layers, positions.length, width) })).moved.data
        : byLayer;
      const rows = positions.flatMap((_, index) =>
        layers.map((layer) => rowOf(moved, layer * positions.length + index)),
      );
      const rankedByRow = ranked.flatMap((groups) => layers.map(() => groups));
      return summarise(rows, rankedByRow, topK);
    }

    return { step, read };
  }

  return {
    start,
    /** @param {boolean[]} isWord By token id. */
    markWords: (isWord) => (notWords = Float32Array.from(isWord, (is) => (is ? 0 : -Infinity))),
  };
}
