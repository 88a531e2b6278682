import type { Budget } from '../limits.js';
import { type Arena, blockSize, borrowArena, type Kernels, returnArena } from './arena.js';
import type { Crew } from './work.js';

/** An address in an arena. 0 means none. */
export type Ptr = number;

function removeAt<T>(items: T[], index: number): T {
  return (index === items.length - 1 ? items.pop() : items.splice(index, 1)[0]) as T;
}

/**
 * A lifetime for blocks of an arena, charged to one call's budget. Closing it frees them, and its children's.
 * A child may be used again after it is closed.
 */
export class Scope {
  readonly arena: Arena;
  readonly kernels: Kernels;
  readonly budget: Budget;
  /** The threads that share this arena, if there are any. */
  readonly crew: Crew | undefined;
  /** Its blocks, oldest first, and the size of each. The one sought is nearly always among the last few. */
  readonly #blocks: Ptr[] = [];
  readonly #sizes: number[] = [];
  /** The children that hold anything. */
  readonly #children: Scope[] = [];
  #parent: Scope | undefined;
  #listed = false;
  #borrowed = false;

  constructor(arena: Arena, budget: Budget, crew?: Crew) {
    this.arena = arena;
    this.kernels = arena.kernels;
    this.budget = budget;
    this.crew = crew;
  }

  /** A scope in an arena of its own, which goes to the next call when it closes. */
  static borrow(budget: Budget): Scope {
    const scope = new Scope(borrowArena(), budget);
    scope.#borrowed = true;
    return scope;
  }

  /** A shorter lifetime inside this one. */
  child(): Scope {
    const child = new Scope(this.arena, this.budget, this.crew);
    child.#parent = this;
    return child;
  }

  /** A block of `bytes`, not cleared. */
  alloc(bytes: number): Ptr {
    const size = blockSize(bytes);
    this.budget.reserve(size);
    return this.#hold(this.arena.allocate(size), size);
  }

  #hold(ptr: Ptr, size: number): Ptr {
    this.#blocks.push(ptr);
    this.#sizes.push(size);
    for (let scope: Scope = this; scope.#parent && !scope.#listed; scope = scope.#parent) {
      scope.#parent.#children.push(scope);
      scope.#listed = true;
    }
    return ptr;
  }

  /** Forgets block number `index`, and gives its size. */
  #drop(index: number): number {
    removeAt(this.#blocks, index);
    return removeAt(this.#sizes, index);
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
    const index = ptr ? this.#blocks.lastIndexOf(ptr) : -1;
    if (index < 0) return this.alloc(bytes);
    const size = this.#sizes[index];
    if (blockSize(bytes) <= size) return ptr;
    const larger = this.alloc(Math.max(bytes, Math.ceil(size * 1.5)));
    this.copy(larger, ptr, size);
    this.free(ptr);
    return larger;
  }

  /** Frees a block before the scope closes. An address that is not this scope's is ignored. */
  free(ptr: Ptr): void {
    const index = this.#blocks.lastIndexOf(ptr);
    if (index >= 0) this.#release(ptr, this.#drop(index));
  }

  #release(ptr: Ptr, size: number): void {
    this.arena.free(ptr, size);
    this.budget.release(size);
  }

  /** Gives one of this scope's blocks to a scope that lives longer. */
  handOver(ptr: Ptr, to: Scope): Ptr {
    return to.#hold(ptr, this.#drop(this.#blocks.lastIndexOf(ptr)));
  }

  close(): void {
    const children = this.#children;
    while (children.length > 0) children[children.length - 1].close();
    while (this.#blocks.length > 0) this.#release(this.#blocks.pop() as Ptr, this.#sizes.pop() as number);
    if (this.#parent && this.#listed) removeAt(this.#parent.#children, this.#parent.#children.lastIndexOf(this));
    if (this.#borrowed) returnArena(this.arena);
    this.#listed = this.#borrowed = false;
  }

  fill(ptr: Ptr, bytes: number, byte: number): void {
    // In shared memory, a typed array's own fill goes a byte at a time.
    this.kernels.fillBytes(ptr, bytes, byte);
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
    return new Uint8Array(new Uint8Array(this.arena.buffer, ptr, bytes));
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
