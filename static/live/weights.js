// The model's weights: downloaded once, checked against their hash, and kept in the Cache API.

const CACHE = "jspace-model";
// The download leaves the worker's own memory in pieces of this size.
const PIECE_BYTES = 2 ** 23;

/** @param {Py.Weights} weights */
const keyOf = ({ sha256 }) => `/jspace-weights/${sha256}`;

/**
 * The stored weights, or nothing. A browser may refuse its cache, and has none on a plain http:// address.
 * @param {Py.Weights} weights
 */
export async function storedWeights(weights) {
  try {
    const file = await (await caches.match(keyOf(weights), { cacheName: CACHE }))?.blob();
    return file?.size === weights.n_bytes ? file : undefined;
  } catch {
    return undefined;
  }
}

export const deleteWeights = () => caches.delete(CACHE);

/**
 * Keep the weights for the next visit, in place of any others, unless the cache is full or refused.
 * @param {Py.Weights} weights
 * @param {Blob} file
 */
export async function storeWeights(weights, file) {
  try {
    await deleteWeights();
    await (await caches.open(CACHE)).put(keyOf(weights), new Response(file));
  } catch {
    // The model still runs. The page finds that nothing is stored, and says so.
  }
}

/**
 * The chunks of each address in turn. The requests say nothing of the page that makes them.
 * @param {string[]} urls
 */
async function* chunksOf(urls) {
  try {
    for (const url of urls) {
      const response = await fetch(url, { cache: "no-store", referrerPolicy: "no-referrer" });
      if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
      const reader = response.body.getReader();
      for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
    }
  } catch (cause) {
    throw new Error(`the download failed: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/**
 * @param {Py.Weights} weights
 * @param {{ update: (bytes: Uint8Array) => void, hexdigest: () => string }} hash A SHA-256 of nothing so far.
 * @param {(percent: number) => void} onprogress
 */
export async function downloadWeights({ urls, sha256, n_bytes }, hash, onprogress) {
  /** @type {Blob[]} */
  const pieces = [];
  /** @type {Uint8Array<ArrayBuffer>[]} */
  let chunks = [];
  let received = 0;
  for await (const chunk of chunksOf(urls)) {
    hash.update(chunk);
    chunks.push(chunk);
    received += chunk.length;
    if (received > n_bytes) break;
    if (received < (pieces.length + 1) * PIECE_BYTES) continue;
    pieces.push(new Blob(chunks));
    chunks = [];
    onprogress(Math.floor((100 * received) / n_bytes));
  }
  if (received < n_bytes) throw new Error("the download was cut short");
  if (hash.hexdigest() !== sha256) throw new Error("the download is damaged, and was not kept");
  return new Blob([...pieces, ...chunks]);
}

/**
 * A safetensors file of bf16 tensors, read one tensor at a time.
 * @param {Blob} file
 */
export async function openTensors(file) {
  const headerEnd = 8 + Number(new DataView(await file.slice(0, 8).arrayBuffer()).getBigUint64(0, true));
  /** @type {Record<string, { shape: number[], data_offsets: number[] }>} */
  const header = JSON.parse(await file.slice(8, headerEnd).text());
  /** @type {(start: number, end: number) => Promise<Uint16Array>} */
  const between = async (start, end) =>
    new Uint16Array(await file.slice(headerEnd + start, headerEnd + end).arrayBuffer());
  return {
    names: Object.keys(header),
    /** @param {string} name */
    read: (name) => between(header[name].data_offsets[0], header[name].data_offsets[1]),
    /** @type {(name: string, index: number) => Promise<Uint16Array>} */
    readRow(name, index) {
      const rowBytes = header[name].shape[1] * Uint16Array.BYTES_PER_ELEMENT;
      const start = header[name].data_offsets[0] + index * rowBytes;
      return between(start, start + rowBytes);
    },
  };
}

/**
 * bf16 is the upper half of an fp32, so widening is exact.
 * @param {Uint16Array} halves
 */
export function widened(halves) {
  const bits = new Uint32Array(halves.length);
  for (let i = 0; i < halves.length; i++) bits[i] = halves[i] << 16;
  return new Float32Array(bits.buffer);
}
