// Chooses how the kernels test a column for a set of values. A plan is made once, and used for every slice.
import { Binary, type DataType, Float64, Int32 } from 'apache-arrow/type';
import { fromScalars } from '../column/plain/from-values.js';
import type { Scalar } from '../column/plain/scalars.js';
import { type AnyType, familyOf, numericOf, valueType } from '../types/traits.js';
import { unitLimits } from './nearest.js';
import type { ValueSet } from './value-set.js';
import type { Condition } from './where.js';

/** Each range or value takes one pass over the column. Past this many, one binary search for each row is quicker. */
const MAX_PASSES = 8;

/** How to find the hits. The rows that pass are the hits or, with `invert`, the others. */
export type TestPlan = { readonly invert: boolean } & (
  | { readonly method: 'none' | 'bits' }
  /** `ends` holds the first and last value of each range, in `width` bytes each. */
  | { readonly method: 'ranges'; readonly ends: ArrayBufferView; readonly width: number; readonly float: boolean }
  | { readonly method: 'equal'; readonly values: readonly Uint8Array[] }
  | { readonly method: 'search'; readonly points: ArrayBufferView; readonly offsets?: ArrayBufferView }
);

/** The runs of places whose byte is `state`, or undefined if there are too many. */
function runsOf(accepts: Uint8Array, state: number): [first: number, last: number][] | undefined {
  const runs: [number, number][] = [];
  for (let first = accepts.indexOf(state); first >= 0; first = accepts.indexOf(state, first)) {
    if (runs.length === MAX_PASSES) return undefined;
    const start = first;
    while (accepts[first] === state) first++;
    runs.push([start, first - 1]);
  }
  return runs;
}

/** The next double above (1) or below (-1) a finite one. */
function nextDouble(value: number, direction: number): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  const double = Float64Array.of(value);
  new BigInt64Array(double.buffer)[0] += BigInt(Math.sign(value) * direction);
  return double[0];
}

/** The first and last value of each run of places, leaving out runs that have no value. */
function endsOf(runs: [number, number][], points: readonly Scalar[], type: DataType): Scalar[] {
  const { float } = numericOf(type);
  const [least, greatest] = float ? [-Infinity, Number.NaN] : unitLimits(type);
  const end = (place: number, inward: number): number | bigint => {
    const point = points[(place - (place % 2 || inward + 1)) / 2] as number | bigint | undefined;
    if (point === undefined) return inward > 0 ? least : greatest;
    if (place % 2 === 1) return point;
    return typeof point === 'bigint' ? point + BigInt(inward) : nextDouble(point, inward);
  };
  return runs.flatMap(([firstPlace, lastPlace]) => {
    const [first, last] = [end(firstPlace, 1), end(lastPlace, -1)];
    return first > last ? [] : [first, last];
  });
}

function planBytes(type: AnyType, { points, accepts }: ValueSet, invert: boolean): TestPlan {
  const runs = runsOf(accepts, Number(!invert));
  if (!runs?.every(([first, last]) => first === last && first % 2 === 1)) {
    const { values, valueOffsets } = fromScalars(points, new Binary());
    return { method: 'search', invert: false, points: values, offsets: valueOffsets };
  }
  const values = runs.map(([place]) => points[place >> 1] as Uint8Array);
  if (type.byteWidth !== 16) return { method: 'equal', invert, values };
  // Whatever their order as integers, 16 bytes are equal if they lie in a range of one value.
  const ends = values.flatMap((value) => (value.length === 16 ? [...value, ...value] : []));
  return { method: 'ranges', invert, ends: Uint8Array.from(ends), width: 16, float: false };
}

function planNumbers(type: DataType, { points, accepts }: ValueSet, invert: boolean): TestPlan {
  const { float, width } = numericOf(type);
  const runs = runsOf(accepts, Number(!invert));
  const finite = !float || points.every(Number.isFinite);
  if (!runs || width > 16 || !finite) {
    return { method: 'search', invert: false, points: fromScalars(points, float ? new Float64() : type).values };
  }
  const endType = float ? new Float64() : width < 4 ? new Int32() : type;
  const { values } = fromScalars(endsOf(runs, points, type), endType);
  return { method: 'ranges', invert, ends: values, width: numericOf(endType).width, float };
}

function makePlan({ field, values }: Condition): TestPlan {
  const type = valueType(field.type);
  const { accepts } = values;
  if (!accepts.includes(0) || !accepts.includes(1)) return { method: 'none', invert: accepts[0] === 1 };
  const family = familyOf(type);
  if (family === 'bool') {
    return { method: values.has(true) === values.has(false) ? 'none' : 'bits', invert: values.has(false) };
  }
  // A set that is open at both ends has one more run than the values outside it.
  const invert = accepts[0] === 1 && accepts.at(-1) === 1;
  return family === 'text' || family === 'bytes' ? planBytes(type, values, invert) : planNumbers(type, values, invert);
}

const plans = new WeakMap<Condition, TestPlan>();

/** The plan for a condition. */
export function planOf(condition: Condition): TestPlan {
  let plan = plans.get(condition);
  if (!plan) {
    plan = makePlan(condition);
    plans.set(condition, plan);
  }
  return plan;
}
