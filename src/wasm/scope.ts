import type { Budget } from '../limits.js';
import { type Arena, blockSize, borrowArena, type Kernels, returnArena } from './arena.js';
import type { Crew } from './work.js';

/** An address in an arena. 0 means none. */
export type Ptr = number;

/** A lifetime for blocks of an arena, charged to one call's budget. Closing it frees them, and its children's. */
export class Scope {
  readonly arena: Arena;
  readonly kernels: Kernels;
  readonly budget: Budget;
  /** The threads that share this arena, if there are any. */
  readonly crew: Crew | undefined;
  readonly #sizes = new Map<Ptr, number>();
  #children: Set<Scope> | undefined;
  #onClose: (() => void) | undefined;

  constructor(arena: Arena, budget: Budget, crew?: Crew) {
    this.arena = arena;
    this.kernels = arena.kernels;
    this.budget = budget;
    this.crew = crew;
  }

  /** A scope in an arena of its own, which goes to the next call when it closes. */
  static borrow(budget: Budget): Scope {
    const scope = new Scope(borrowArena(), budget);
    scope.#onClose = (): void => returnArena(scope.arena);
    return scope;
  }

  /** A shorter lifetime inside this one. */
  child(): Scope {
    const child = new Scope(this.arena, this.budget, this.crew);
    this.#children ??= new Set();
    this.#children.add(child);
    child.#onClose = (): void => void this.#children?.delete(child);
    return child;
  }

  /** A block of `bytes`, not cleared. */
  alloc(bytes: number): Ptr {
    const size = blockSize(bytes);
    this.budget.reserve(size);
    const ptr = this.arena.allocate(size);
    this.#sizes.set(ptr, size);
    return ptr;
  }

  /** A block of `bytes`, each set to `byte`. */
  filled(bytes: number, byte: number): Ptr {
    const ptr = this.alloc(bytes);
    this.fill(ptr, bytes, byte);
    return ptr;
  }

  /** A block that holds a copy of `view`. */
  copyOf(view: ArrayBufferView): Ptr {
    const ptr = this.alloc(view.byteLength);
    this.write(ptr, view, 0, view.byteLength);
    return ptr;
  }

  /** A block of at least `bytes` with the contents of `ptr` (0 for none): itself, or one half as large again or more. */
  grow(ptr: Ptr, bytes: number): Ptr {
    const size = this.#sizes.get(ptr);
    if (size === undefined) return this.alloc(bytes);
    if (blockSize(bytes) <= size) return ptr;
    const larger = this.alloc(Math.max(bytes, Math.ceil(size * 1.5)));
    this.copy(larger, ptr, size);
    this.free(ptr);
    return larger;
  }

  /** Frees a block before the scope closes. An address that is not this scope's is ignored. */
  free(ptr: Ptr): void {
    const size = this.#sizes.get(ptr);
    if (size === undefined) return;
    this.#sizes.delete(ptr);
    this.arena.free(ptr, size);
    this.budget.release(size);
  }

  /** Gives one of this scope's blocks to a scope that lives longer. */
  handOver(ptr: Ptr, to: Scope): Ptr {
    to.#sizes.set(ptr, this.#sizes.get(ptr) as number);
    this.#sizes.delete(ptr);
    return ptr;
  }

  close(): void {
    if (this.#children) for (const child of this.#children) child.close();
    for (const ptr of this.#sizes.keys()) this.free(ptr);
    const onClose = this.#onClose;
    this.#onClose = undefined;
    onClose?.();
  }

  fill(ptr: Ptr, bytes: number, byte: number): void {
    this.arena.bytes.fill(byte, ptr, ptr + bytes);
  }

  copy(to: Ptr, from: Ptr, bytes: number): void {
    this.arena.bytes.copyWithin(to, from, from + bytes);
  }

  /** Copies in `bytes` from byte `start` of `view`. The caller has checked that they are there. */
  write(ptr: Ptr, view: ArrayBufferView, start: number, bytes: number): void {
    if (bytes > 0) this.arena.bytes.set(new Uint8Array(view.buffer, view.byteOffset + start, bytes), ptr);
  }

  /** Copies bytes out, into a buffer of their own, and counts them as held by the call. */
  read(ptr: Ptr, bytes: number): Uint8Array<ArrayBuffer> {
    this.budget.reserve(bytes, 'The output');
    // Unlike slice, the copying constructor does not clear the buffer first.
    return new Uint8Array(this.arena.bytes.subarray(ptr, ptr + bytes));
  }

  /** A view of `count` 32-bit words, good until the next allocation. */
  words(ptr: Ptr, count: number): Int32Array {
    return this.arena.words.subarray(ptr / 4, ptr / 4 + count);
  }

  /** The unsigned 32-bit word `index` places after `ptr`. */
  word(ptr: Ptr, index = 0): number {
    return this.arena.words[ptr / 4 + index] >>> 0;
  }

  setWord(ptr: Ptr, index: number, value: number): void {
    this.arena.words[ptr / 4 + index] = value;
  }
}

/** The address of element `index`, in an array of `width`-byte elements: 32-bit words unless told. */
export function at(ptr: Ptr, index: number, width = 4): Ptr {
  return ptr + index * width;
}

/** The bytes of a bitmap of `bits`. */
export function bitmapBytes(bits: number): number {
  return Math.ceil(bits / 8);
}
