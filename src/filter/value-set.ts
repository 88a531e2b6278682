import { compareScalars, type Scalar } from '../column/plain/scalars.js';

/** One end of a range. */
export interface Edge {
  readonly value: Scalar;
  readonly inclusive: boolean;
}

/** A set of non-null values of one type, laid out as assembly/filter.ts describes. */
export class ValueSet {
  /** Ascending and distinct. */
  readonly points: readonly Scalar[];
  /** For each place, 1 if its values are in the set. */
  readonly accepts: Uint8Array;

  /** `inside` says whether a place is in the set, given this set to find other values' places in. */
  constructor(values: readonly Scalar[], inside: (place: number, set: ValueSet) => boolean) {
    const sorted = [...values].sort(compareScalars);
    this.points = sorted.filter((value, i) => i === 0 || compareScalars(sorted[i - 1], value) !== 0);
    this.accepts = new Uint8Array(2 * this.points.length + 1).map((_, place) => Number(inside(place, this)));
  }

  /** Just these values. */
  static of(values: readonly Scalar[]): ValueSet {
    return new ValueSet(values, (place) => place % 2 === 1);
  }

  /** The values above all of `lower` and below all of `upper`. */
  static between(lower: readonly Edge[], upper: readonly Edge[]): ValueSet {
    return new ValueSet(
      [...lower, ...upper].map(({ value }) => value),
      (place, set) =>
        lower.every(({ value, inclusive }) => place + Number(inclusive) > set.#placeOf(value)) &&
        upper.every(({ value, inclusive }) => place - Number(inclusive) < set.#placeOf(value)),
    );
  }

  /** Whether the set may have a value from `min` to `max`, both included. */
  overlaps(min: Scalar, max: Scalar): boolean {
    return this.accepts.subarray(this.#placeOf(min), this.#placeOf(max) + 1).includes(1);
  }

  /** Adds the whole place that `value` is in. */
  widen(value: Scalar): void {
    this.accepts[this.#placeOf(value)] = 1;
  }

  has(value: Scalar): boolean {
    return this.accepts[this.#placeOf(value)] === 1;
  }

  #placeOf(value: Scalar): number {
    let [low, high] = [0, this.points.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const sign = compareScalars(value, this.points[middle]);
      if (sign === 0) return 2 * middle + 1;
      if (sign > 0) low = middle + 1;
      else high = middle;
    }
    return 2 * low;
  }
}
