// Exact arithmetic on integers and decimals. Nearly all real values fit 64 bits, whatever their type, so each chunk is
// narrowed to that if it can be, and computed with SIMD. A chunk that cannot takes a slower path of any width.

import { Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { queryModule } from '#kernels/query';
import { fail, show } from '../base/errors.js';
import { Resident } from '../column/resident.js';
import { flatShape } from '../column/shape.js';
import { bitmapBytes, type Ptr, type Scope } from '../engine/scope.js';
import { taskIn, type Work } from '../engine/work.js';
import { type AnyType, widthOf } from '../types/traits.js';

/** The operations of assembly/arithmetic/. */
export const OPERATIONS = { add: 0, sub: 1, mul: 2, div: 3, round: 3 } as const;
/** The widest value between two steps. It holds any decimal with room to rescale it. */
const WIDEST_BYTES = 40;
/** Three integers of assembly/arithmetic/wide.ts. */
const SCRATCH_BYTES = 3 * 96;

/** A chunk of numbers in the arena: signed integers, or doubles. */
export interface Numbers {
  readonly values: Ptr;
  /** The bytes of each: 8, or a larger multiple of it for integers that do not all fit 64 bits. */
  readonly width: number;
  /** For integers, how many bits the largest magnitude uses. */
  readonly bits: number;
  /** Whether one value stands for every row. */
  readonly constant: boolean;
  readonly validity: Ptr;
}

/** The bytes from one row's value to the next. */
export function stepOf({ constant, width }: Numbers): number {
  return constant ? 0 : width;
}

/** The rows that are null in neither of two bitmaps, either of which may be 0 for none. */
export function bothValid(scope: Scope, a: Ptr, b: Ptr, rows: number): Ptr {
  if (!a || !b) return a || b;
  const both = scope.alloc(bitmapBytes(rows));
  scope.copy(both, a, bitmapBytes(rows));
  scope.kernels.andBits(both, b, 0, rows);
  return both;
}

/** Signed integers, one after another, of `width` bytes each. */
function place(scope: Scope, width: number, values: readonly bigint[]): Ptr {
  const words = width / 8;
  return scope.copyOf(
    BigInt64Array.from(
      { length: values.length * words },
      (_, i) => values[Math.floor(i / words)] >> BigInt(64 * (i % words)),
    ),
  );
}

export function constantInteger(scope: Scope, value: bigint): Numbers {
  const bits = (value < 0n ? ~value : value).toString(2).length;
  const width = bits < 64 ? 8 : WIDEST_BYTES;
  return { values: place(scope, width, [value, value]), width, bits, constant: true, validity: 0 };
}

/** Integers of `width` bytes as {@link Numbers}: the first `rows` of them, or as many that `indices` lists. */
export function readIntegers(
  scope: Scope,
  from: Ptr,
  width: number,
  signed: boolean,
  rows: number,
  validity: Ptr,
  indices: Ptr = 0,
): Numbers {
  const kernels = scope.use(queryModule);
  const narrow = width === 8 && !indices ? from : scope.alloc(rows * 8);
  const bits = kernels.narrowIntegers(from, width, signed, indices, rows, narrow);
  if (bits < 64) return { values: narrow, width: 8, bits, constant: false, validity };
  const wide = Math.max(16, width);
  const values = signed && !indices ? from : scope.alloc(rows * wide);
  if (!signed) kernels.resizeIntegers(narrow, 8, false, rows, values, wide);
  else if (indices) scope.kernels.takeValues(from, width, indices, rows, false, values);
  return { values, width: wide, bits: signed ? width * 8 : bits, constant: false, validity };
}

/** The least and the greatest integer that an Int64 or a Decimal stores. */
function limitsOf(type: DataType): [least: bigint, greatest: bigint] {
  const greatest = type.typeId === Type.Decimal ? 10n ** BigInt((type as AnyType).precision) - 1n : 2n ** 63n - 1n;
  return [type.typeId === Type.Decimal ? -greatest : -greatest - 1n, greatest];
}

/** Refuses a result that its column's type cannot hold. */
function overflow({ name, type }: Field): never {
  return fail(
    'LIMIT_EXCEEDED',
    `A value of ${show(name)} does not fit its type, ${type}. Use .cast('float64') on the inputs for an approximate result.`,
  );
}

/** Computes at any width. With `fit`, each result must be within the type of `field`, which names it in any error. */
function* computeWide(
  scope: Scope,
  op: number,
  a: Numbers,
  b: Numbers,
  rows: number,
  field: Field,
  fit: boolean,
): Work<Numbers> {
  const width = fit ? widthOf(field.type) : WIDEST_BYTES;
  const widest = 2n ** BigInt(WIDEST_BYTES * 8 - 1) - 1n;
  const limits = place(scope, width, fit ? limitsOf(field.type) : [-widest, widest]);
  const validity = bothValid(scope, a.validity, b.validity, rows);
  const out = scope.alloc(rows * width);
  const operands = [a.values, a.width, stepOf(a), b.values, b.width, stepOf(b)] as const;
  const scratch = scope.alloc(SCRATCH_BYTES);
  if ((yield taskIn(queryModule, 'wideArithmetic', op, ...operands, rows, validity, limits, out, width, scratch)) >= 0)
    overflow(field);
  return readIntegers(scope, out, width, true, rows, validity);
}

/** `a` and `b` combined. With `fit`, the result must be within the type of `field`, an Int64 or a Decimal of 38 digits or more. */
export function* computeExact(
  scope: Scope,
  op: 'add' | 'sub' | 'mul' | 'round',
  a: Numbers,
  b: Numbers,
  rows: number,
  field: Field,
  fit = true,
): Work<Numbers> {
  // A magnitude of n bits reaches -2^n, so even a product can use one more bit than its operands.
  const bits = (op === 'mul' ? a.bits + b.bits : Math.max(a.bits, b.bits)) + 1;
  if (bits > 63 || op === 'round') return yield* computeWide(scope, OPERATIONS[op], a, b, rows, field, fit);
  const values = scope.alloc(rows * 8);
  scope.use(queryModule).narrowArithmetic(OPERATIONS[op], a.values, stepOf(a), b.values, stepOf(b), rows, values);
  return { values, width: 8, bits, constant: false, validity: bothValid(scope, a.validity, b.validity, rows) };
}

/** Integers as a column of `field`, an Int64 or a Decimal of 38 digits or more. */
export function* storeExact(scope: Scope, numbers: Numbers, rows: number, field: Field): Work<Resident> {
  const checked =
    numbers.width > 8 || numbers.constant
      ? yield* computeExact(scope, 'add', numbers, constantInteger(scope, 0n), rows, field)
      : numbers;
  const column = new Resident(flatShape(field.name, field.type));
  const { width } = column.shape;
  column.length = rows;
  column.validity = checked.validity;
  column.values = checked.width === width ? checked.values : scope.alloc(rows * width);
  if (checked.width !== width)
    scope.use(queryModule).resizeIntegers(checked.values, checked.width, true, rows, column.values, width);
  return column;
}
