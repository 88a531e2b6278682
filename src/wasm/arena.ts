import { holdWeakly, KEPT_ARENA_BYTES, kernelModule } from '#platform';
import { fail } from '../errors.js';
import type * as Exports from '../generated/exports.js';

/** The functions of assembly/index.ts. */
export type Kernels = Omit<typeof Exports, 'memory'>;

export const PAGE_BYTES = 65_536;
/** Blocks start on cache lines. */
const ALIGNMENT = 64;
/** Kernels work on four rows at a time, so they reach up to this far past the end of a block. */
const SPARE_BYTES = 64;
/** Address 0 means "none", and kernels read a little before a block. */
const FIRST_ADDRESS = 1024;
/** Stops short of 4 GiB, so that no end address wraps. */
const LAST_ADDRESS = 2 ** 32 - PAGE_BYTES;

/** The bytes that a block of `bytes` takes up. */
export function blockSize(bytes: number): number {
  return Math.ceil((bytes + SPARE_BYTES) / ALIGNMENT) * ALIGNMENT;
}

/**
 * One instance of the kernels, with its memory and an allocator for it.
 * WebAssembly memory never shrinks: it is given back by dropping the arena.
 */
export class Arena {
  readonly memory: WebAssembly.Memory;
  readonly kernels: Kernels;
  /** All of memory. Growth replaces these, so never keep one across an allocation. */
  buffer: ArrayBufferLike;
  bytes: Uint8Array;
  words: Int32Array;
  /** Free blocks by address. Taking the lowest that fits keeps reusing the lines that are in cache. */
  #free = [{ start: FIRST_ADDRESS, end: LAST_ADDRESS }];

  constructor(module: WebAssembly.Module = kernelModule(), memory = new WebAssembly.Memory({ initial: 1 })) {
    this.memory = memory;
    this.kernels = new WebAssembly.Instance(module, { env: { memory } }).exports as Kernels;
    this.buffer = memory.buffer;
    this.bytes = new Uint8Array(this.buffer);
    this.words = new Int32Array(this.buffer);
  }

  /** Takes `size` bytes, a {@link blockSize}. They are not cleared. */
  allocate(size: number): number {
    const free = this.#free;
    let index = 0;
    while (index < free.length && free[index].end - free[index].start < size) index++;
    const block =
      free[index] ?? fail('LIMIT_EXCEEDED', 'The call needs more than the 4 GiB that WebAssembly can address.');
    const { start } = block;
    if (start + size > this.bytes.length) this.#grow(start + size);
    block.start += size;
    if (block.start === block.end) free.splice(index, 1);
    return start;
  }

  /** Gives back what {@link allocate} took. */
  free(start: number, size: number): void {
    const free = this.#free;
    let index = 0;
    while (index < free.length && free[index].start < start) index++;
    const before = index > 0 && free[index - 1].end === start ? free[index - 1] : undefined;
    const after = index < free.length && free[index].start === start + size ? free[index] : undefined;
    if (before && after) before.end = free.splice(index, 1)[0].end;
    else if (before) before.end += size;
    else if (after) after.start = start;
    else free.splice(index, 0, { start, end: start + size });
  }

  #grow(needed: number): void {
    // Each growth can set off a garbage collection, so take an eighth more than is needed.
    const bytes = Math.min(needed * 1.125, LAST_ADDRESS) - this.bytes.length;
    try {
      this.memory.grow(Math.ceil(bytes / PAGE_BYTES));
    } catch (error) {
      fail('LIMIT_EXCEEDED', `The runtime refused to grow WebAssembly memory to ${needed} bytes.`, error);
    }
    this.buffer = this.memory.buffer;
    this.bytes = new Uint8Array(this.buffer);
    this.words = new Int32Array(this.buffer);
  }
}

let idle: { deref(): Arena | undefined } | undefined;

/** Takes the idle arena, or makes one. No other call has it until {@link returnArena}. */
export function borrowArena(): Arena {
  const arena = idle?.deref() ?? new Arena();
  idle = undefined;
  return arena;
}

/** Offers an arena with nothing allocated to the next call. */
export function returnArena(arena: Arena): void {
  idle = arena.bytes.length <= KEPT_ARENA_BYTES ? { deref: () => arena } : holdWeakly(arena);
}
