import { queryModule } from '#kernels/query';
import { fail } from '../base/errors.js';
import { MAX_ROWS } from '../base/limits.js';
import { allocFilled } from '../engine/fill.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import { task, taskIn, type Work } from '../engine/work.js';
import { randomSeed } from '../keys/layout.js';

/** The slots moved between two checks of the limits. */
const STEP_SLOTS = 2 ** 17;

/** Where a chunk's ids go, and the rows that brought new keys. Both have room for every row. */
export interface Numbering {
  readonly ids: Ptr;
  readonly firsts: Ptr;
}

/** A growing set of keys, numbered in the order first seen. assembly/group/intern.ts draws it. */
export class KeySet {
  count = 0;
  readonly #scope: Scope;
  /** The bytes of a key, or 0 for text and bytes of any length. */
  readonly #width: number;
  readonly #seed = randomSeed();
  #slots: Ptr = 0;
  #bits = 0;
  #keys: Ptr = 0;
  #offsets: Ptr = 0;

  constructor(scope: Scope, width: number) {
    this.#scope = scope;
    this.#width = width;
  }

  /** Numbers `rows` keys: records at `values`, or rows of bytes if the set's keys have no fixed width. */
  *add(scratch: Scope, values: Ptr, offsets: Ptr, rows: number, { ids, firsts }: Numbering): Work<void> {
    const scope = this.#scope;
    const width = this.#width;
    const most = this.count + rows;
    if (most > MAX_ROWS) fail('LIMIT_EXCEEDED', `There are more than ${MAX_ROWS} groups.`);
    // At most three quarters full if every row is new, and half full with the keys that it has.
    const wanted = Math.max((most * 4) / 3, this.count * 2, 16);
    if (wanted > 2 ** this.#bits) yield* this.#rehash(Math.ceil(Math.log2(wanted)));
    const hashes = scratch.alloc(rows * 8);
    if (width) {
      this.#keys = scope.grow(this.#keys, most * width);
      yield taskIn(queryModule, 'hashRecords', values, width, rows, ...this.#seed, hashes);
    } else {
      this.#offsets = scope.grow(this.#offsets, (most + 1) * 4);
      if (this.count === 0) scope.setWord(this.#offsets, 0, 0);
      this.#keys = scope.grow(this.#keys, scope.word(this.#offsets, this.count) + scope.word(offsets, rows));
      yield task('hashBytes', offsets, values, rows, ...this.#seed, hashes);
    }
    const set = [this.#slots, this.#bits, this.#keys, this.#offsets, this.count, width] as const;
    this.count = yield taskIn(queryModule, 'internKeys', ...set, values, offsets, hashes, rows, ids, firsts);
  }

  *#rehash(bits: number): Work<void> {
    const slots = yield* allocFilled(this.#scope, 8 * 2 ** bits, 0);
    const old = this.#slots ? 2 ** this.#bits : 0;
    for (let slot = 0; slot < old; slot += STEP_SLOTS) {
      yield taskIn(queryModule, 'moveSlots', at(this.#slots, slot, 8), Math.min(STEP_SLOTS, old - slot), slots, bits);
    }
    this.#scope.free(this.#slots);
    [this.#slots, this.#bits] = [slots, bits];
  }
}
