// The search tree of assembly/route.ts: built once on the host, and copied into the arena of each call.
import { routeModule } from '#kernels/route';
import type { Ptr, Scope } from '../engine/scope.js';
import { leastWord, type WordWidth } from '../keys/order.js';

const NODE_BYTES = 64;

/** Where the searches of one chunk work. */
export interface Workspace {
  /** Lasts for the chunk. */
  readonly scope: Scope;
  /** The address of a copy of `table`, which is made once in a call. */
  place(table: ArrayBufferView): Ptr;
}

/** Counts the thresholds that each key has reached. */
export class SearchTree {
  readonly #nodes: Int32Array | BigInt64Array;
  readonly #width: WordWidth;
  readonly #depth: number;
  /** The thresholds that every word has reached, which the tree leaves out. */
  readonly #base: number;

  /** `thresholds` never descend. They may repeat, and may lie outside the words of `width` bytes. */
  constructor(thresholds: readonly bigint[], width: WordWidth) {
    const [least, greatest] = [leastWord(width), ~leastWord(width)];
    const base = thresholds.findLastIndex((threshold) => threshold <= least) + 1;
    const count = thresholds.findLastIndex((threshold) => threshold <= greatest) + 1 - base;
    const perNode = NODE_BYTES / width;
    // The thresholds that one step right passes, at each level from the root.
    const strides: number[] = [];
    for (let stride = 1; stride <= count; stride *= perNode + 1) strides.unshift(stride);
    const sizes = strides.map((stride) => (Math.floor(count / (stride * (perNode + 1))) + 1) * perNode);
    const total = sizes.reduce((sum, size) => sum + size, perNode);
    const nodes = width === 4 ? new Int32Array(total) : new BigInt64Array(total);
    const header = new Uint32Array(nodes.buffer, 0, strides.length);
    let next = perNode;
    strides.forEach((stride, level) => {
      header[level] = next * width;
      for (let slot = 0; slot < sizes[level]; slot++) {
        const index = (slot + Math.floor(slot / perNode) + 1) * stride - 1;
        // The kernel counts words that are less than the key, and none is less than the padding.
        const word = index < count ? thresholds[base + index] - 1n : greatest;
        nodes[next++] = width === 4 ? Number(word) : word;
      }
    });
    this.#nodes = nodes;
    this.#width = width;
    this.#depth = strides.length;
    this.#base = base;
  }

  /** Writes a 32-bit count for each of `rows` keys. */
  search({ scope, place }: Workspace, keys: Ptr, rows: number, out: Ptr): void {
    scope.use(routeModule).searchTree(place(this.#nodes), this.#depth, this.#base, keys, this.#width, rows, out);
  }
}
