// Four ways to find the first row that has a key. A Map serves any key, but it grows by rehashing and follows a chain
// of pointers for each search, so numbers and short text get tables in typed arrays, made at their final size.
// A slot holds a row number plus one, so that a new array is an empty table.
import type { RowBudget } from '../budget.js';
import { checkWellFormed, type KeyColumn, type KeyValue } from './keys.js';

/** A direct table of up to this many slots for each row is no larger than twice the hash table, and quicker. */
const DIRECT_SLOTS_PER_ROW = 8;
/** Hashing text here costs time for each character, and a Map reuses the hash that the engine keeps with a string. */
const SHORT_TEXT = 12;
/** A Map of fewer keys than this stays in the cache, and is quicker for text of any length. */
const HASHED_TEXT_ROWS = 2048;
/** About what a Map spends on an entry. */
const MAP_ENTRY_BYTES = 40;
/** A Map compares long text in full, so the limits are checked after each key that is longer than this. */
const LONG_TEXT = 1024;

/** The keys of one side. Null keys are the caller's to handle: they are never added, and never found. */
export interface Lookup {
  /**
   * For each of rows [from, to) of `column`, writes to `found` the first added row with an equal key, or -1.
   * With `add`, `column` is the one that the lookup was made for, and a row with a new key is added and finds itself.
   */
  search(column: KeyColumn, from: number, to: number, found: Int32Array, add: boolean, budget: RowBudget): void;
}

/** Whole numbers in a narrow range, each with a slot of its own. */
class DirectLookup implements Lookup {
  readonly #least: number;
  readonly #most: number;
  readonly #slots: Int32Array;

  constructor(least: number, most: number, budget: RowBudget) {
    this.#least = least;
    this.#most = most;
    this.#slots = budget.integers(most - least + 1);
  }

  search({ values }: KeyColumn, from: number, to: number, found: Int32Array, add: boolean): void {
    const least = this.#least;
    const most = this.#most;
    const slots = this.#slots;
    for (let row = from; row < to; row++) {
      const value = values[row];
      if (typeof value === 'number' && (value | 0) === value && value >= least && value <= most) {
        const slot = (value - least) | 0;
        if (add && slots[slot] === 0) slots[slot] = row + 1;
        found[row] = slots[slot] - 1;
      } else found[row] = -1;
    }
  }
}

const MULTIPLIER = 0x1e3779b1;
const FLOAT = new Float64Array(1);
const FLOAT_WORDS = new Int32Array(FLOAT.buffer);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, MULTIPLIER);
  return product ^ (product >>> 15);
}

/** Open addressing, at most half full. A slot is two words: a key's hash, and its first row. */
abstract class HashLookup implements Lookup {
  /** Random, so that no set of keys collides every time. */
  protected readonly seed: number = (Math.random() * 2 ** 30) | 0;
  readonly #keys: readonly KeyValue[];
  readonly #slots: Int32Array;
  readonly #shift: number;

  constructor(keys: readonly KeyValue[], budget: RowBudget) {
    this.#keys = keys;
    this.#shift = Math.clz32(keys.length * 2);
    this.#slots = budget.integers(2 << (32 - this.#shift));
  }

  /** Writes an odd hash for each key, or 0 for one that cannot be in the table. */
  protected abstract hash(column: KeyColumn, from: number, to: number, hashes: Int32Array): void;

  search(column: KeyColumn, from: number, to: number, found: Int32Array, add: boolean): void {
    // Hashing first keeps the loop below short, so that the processor waits for several slots at once.
    this.hash(column, from, to, found);
    const { values } = column;
    const keys = this.#keys;
    const slots = this.#slots;
    const shift = this.#shift;
    const mask = slots.length - 1;
    for (let row = from; row < to; row++) {
      const hash = found[row];
      let first = -1;
      if (hash !== 0) {
        for (let slot = (Math.imul(hash ^ (hash >>> 15), MULTIPLIER) >>> shift) << 1; ; slot = (slot + 2) & mask) {
          const other = slots[slot];
          if (other === 0) {
            if (!add) break;
            slots[slot] = hash;
            slots[slot + 1] = row + 1;
            first = row;
            break;
          }
          if (other === hash && this.equal(keys[slots[slot + 1] - 1], values[row])) {
            first = slots[slot + 1] - 1;
            break;
          }
        }
      }
      found[row] = first;
    }
  }

  /** Each kind of key has its own comparison, which the engine then compiles for that kind alone. */
  protected abstract equal(a: KeyValue, b: KeyValue): boolean;
}

class NumberLookup extends HashLookup {
  protected hash({ values }: KeyColumn, from: number, to: number, hashes: Int32Array): void {
    const { seed } = this;
    for (let row = from; row < to; row++) {
      const value = values[row];
      if (typeof value !== 'number') hashes[row] = 0;
      else {
        // -0 and NaN, whatever its bits, hash as 0 does.
        FLOAT[0] = value || 0;
        hashes[row] = mix(mix(seed, FLOAT_WORDS[1]), FLOAT_WORDS[0]) | 1;
      }
    }
  }

  protected equal(a: KeyValue, b: KeyValue): boolean {
    return a === b || (Number.isNaN(a) && Number.isNaN(b));
  }
}

class ShortTextLookup extends HashLookup {
  protected hash(column: KeyColumn, from: number, to: number, hashes: Int32Array): void {
    const { values } = column;
    const { seed } = this;
    for (let row = from; row < to; row++) {
      const text = values[row];
      if (typeof text !== 'string' || text.length > SHORT_TEXT) {
        if (typeof text === 'string') checkWellFormed(column, row);
        hashes[row] = 0;
        continue;
      }
      let hash = seed;
      let allBits = 0;
      for (let at = 0, { length } = text; at < length; at++) {
        const unit = text.charCodeAt(at);
        hash = Math.imul(hash ^ unit, MULTIPLIER);
        allBits |= unit;
      }
      if (allBits >= 0xd800) checkWellFormed(column, row);
      hashes[row] = hash | 1;
    }
  }

  protected equal(a: KeyValue, b: KeyValue): boolean {
    return a === b;
  }
}

/** Text and bytes that are long or few, and bigints that no number equals. */
class MapLookup implements Lookup {
  readonly #firstRows = new Map<KeyValue, number>();
  /** Until a key repeats, each is added without being looked for first. */
  #unique = true;

  search(column: KeyColumn, from: number, to: number, found: Int32Array, add: boolean, budget: RowBudget): void {
    const { values } = column;
    const firstRows = this.#firstRows;
    if (add) budget.charge((to - from) * MAP_ENTRY_BYTES);
    for (let row = from; row < to; row++) {
      const value = values[row];
      const first = value === null ? -1 : add ? this.#add(values, row) : (firstRows.get(value) ?? -1);
      found[row] = first;
      if (typeof value !== 'string') continue;
      // Text that is found was checked when it was added.
      if (first < 0 || add) checkWellFormed(column, row);
      if (value.length > LONG_TEXT) budget.check();
    }
  }

  #add(values: readonly KeyValue[], row: number): number {
    const firstRows = this.#firstRows;
    const value = values[row];
    if (this.#unique) {
      const { size } = firstRows;
      if (firstRows.set(value, row).size > size) return row;
      // That replaced the row which has the key first, so it is put back.
      this.#unique = false;
      firstRows.set(value, firstRowOf(values, value));
    }
    const first = firstRows.get(value);
    if (first === undefined) firstRows.set(value, row);
    return first ?? row;
  }
}

function firstRowOf(values: readonly KeyValue[], value: KeyValue): number {
  return Number.isNaN(value) ? values.findIndex(Number.isNaN) : values.indexOf(value);
}

function lookupForNumbers(values: readonly KeyValue[], budget: RowBudget): Lookup {
  let least = 2 ** 31 - 1;
  let most = -(2 ** 31);
  let whole = true;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === 'bigint') return new MapLookup();
    if (typeof value !== 'number') continue;
    const integer = value | 0;
    if (integer !== value) whole = false;
    if (integer < least) least = integer;
    if (integer > most) most = integer;
  }
  const dense = whole && least <= most && most - least < values.length * DIRECT_SLOTS_PER_ROW;
  return dense ? new DirectLookup(least, most, budget) : new NumberLookup(values, budget);
}

/** The quickest empty lookup that can hold the keys of `column`. */
export function lookupFor({ values, family }: KeyColumn, budget: RowBudget): Lookup {
  if (family === undefined) return new MapLookup();
  if (family !== 'text' && family !== 'bytes') return lookupForNumbers(values, budget);
  if (values.length < HASHED_TEXT_ROWS) return new MapLookup();
  for (let row = 0; row < values.length; row++) {
    const text = values[row];
    if (typeof text === 'string' && text.length > SHORT_TEXT) return new MapLookup();
  }
  return new ShortTextLookup(values, budget);
}
