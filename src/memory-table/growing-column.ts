// A column that grows in ordinary buffers, by having checked Arrow data put on its end. So nothing stays in
// WebAssembly memory between appends, and a view of the rows so far needs no copy: later rows only go after them.
import { Data } from 'apache-arrow/data';
import { type DataType, strideForType } from 'apache-arrow/type';
import type { Budget } from '../base/budget.js';
import { fail, show } from '../base/errors.js';
import { NO_BYTES } from '../column/arrow/batches.js';
import { INLINE_BYTES } from '../column/arrow/chunked.js';
import { MAX_OFFSET, store, viewAs } from '../column/arrow/store.js';
import type { Resident, Shape } from '../column/resident.js';
import { bitmapBytes, type Scope } from '../engine/scope.js';
import { type AnyType, fitsType, isDense, isLarge, isView, VIEW_BYTES } from '../types/traits.js';
import { GrowingArray, type TypedArray } from './growing-array.js';

const VIEW_WORDS = VIEW_BYTES / 4;

/** The 32-bit words of one offset or view, or 0 for a shape that has neither. */
function offsetWordsOf({ layout, type }: Shape): number {
  if (isView(type)) return VIEW_WORDS;
  return layout === 'bytes' || layout === 'list' ? 1 + Number(isLarge(type)) : Number(isDense(type));
}

function arrayTypeOf({ layout, type }: Shape): DataType['ArrayType'] {
  if (layout === 'fixed') return type.ArrayType;
  if (layout === 'codes') return (type as AnyType).indices.ArrayType;
  return layout === 'union' ? Int8Array : Uint8Array;
}

/** One column of the block that is being filled, or a dictionary's entries. */
export class GrowingColumn {
  readonly shape: Shape;
  readonly children: GrowingColumn[];
  length = 0;
  #nullCount = 0;
  /** The bytes of text, or the child rows, that the offsets cover. */
  #end = 0;
  readonly #committed = { length: 0, nullCount: 0, end: 0 };
  readonly #validity = new GrowingArray(Uint8Array);
  /** Values, codes, bits, bytes of text, or a union's types. */
  readonly #values: GrowingArray;
  /** The elements of `#values` in each row, or 0 if they are not counted by row. */
  readonly #stride: number;
  /** Offsets or views. */
  readonly #offsets = new GrowingArray(Int32Array);
  readonly #offsetWords: number;
  /** The last type that was found to fit, since blocks in a row often have the very same object. */
  #fittingType: DataType | undefined;

  /** With `previous`, it expects to end up about as large as that. */
  constructor(shape: Shape, previous?: GrowingColumn) {
    const { layout, type } = shape;
    this.shape = shape;
    this.children = shape.children.map((child, i) => new GrowingColumn(child, previous?.children[i]));
    this.#values = new GrowingArray(arrayTypeOf(shape));
    this.#stride = layout === 'fixed' ? strideForType(type) : Number(layout === 'codes' || layout === 'union');
    this.#offsetWords = offsetWordsOf(shape);
    if (previous) {
      this.#values.expected = previous.#valueCount * 1.125;
      this.#offsets.expected = previous.#offsetCount * 1.125;
    }
  }

  get #valueCount(): number {
    const { layout } = this.shape;
    return layout === 'bits' ? bitmapBytes(this.length) : layout === 'bytes' ? this.#end : this.length * this.#stride;
  }

  get #offsetCount(): number {
    const hasLastOffset = this.#offsetWords !== VIEW_WORDS && this.shape.layout !== 'union';
    return (this.length + Number(hasLastOffset)) * this.#offsetWords;
  }

  /** The bytes that its rows take, leaving out any dictionary. */
  get byteLength(): number {
    if (this.length === 0) return 0;
    let total = this.#valueCount * arrayTypeOf(this.shape).BYTES_PER_ELEMENT + this.#offsetCount * 4;
    if (this.#nullCount > 0) total += bitmapBytes(this.length);
    for (const child of this.children) total += child.byteLength;
    return total;
  }

  /**
   * Checks a few rows of fixed-width values, booleans, Utf8 or Binary, for less than the cost of one kernel call.
   * Returns their bytes if {@link append} can take them as they are. Otherwise it returns NaN, and the kernels decide.
   */
  checkFlat(data: Data, rows: number): number {
    const { layout, type, width } = this.shape;
    if (data.type !== this.#fittingType) {
      if (data.typeId !== type.typeId || !fitsType(data.type, type)) return Number.NaN;
      this.#fittingType = data.type;
    }
    const { values, offset } = data;
    if (data.length !== rows || values?.constructor !== this.#values.array.constructor) return Number.NaN;
    if (data.nullCount > 0 && !(data.nullBitmap?.length * 8 >= offset + rows)) return Number.NaN;
    if (layout === 'fixed') return values.length >= rows * this.#stride ? rows * width : Number.NaN;
    if (layout === 'bits') return values.length * 8 >= offset + rows ? rows / 8 : Number.NaN;
    const offsets = data.valueOffsets;
    const isPlainText = layout === 'bytes' && this.#offsetWords === 1 && offsets instanceof Int32Array;
    if (!isPlainText || offsets.length <= rows || offsets[0] < 0 || offsets[rows] > values.length) return Number.NaN;
    for (let row = 0; row < rows; row++) if (offsets[row + 1] < offsets[row]) return Number.NaN;
    return rows * 4 + offsets[rows] - offsets[0];
  }

  /** Adds the rows of a column in the arena. */
  push(scope: Scope, column: Resident): void {
    const step = scope.step();
    this.append(scope.budget, store(step, column));
    step.close();
  }

  /**
   * Adds Data that `store` or `share` made, or that {@link checkFlat} passed. With `borrow`, an empty column that will
   * get no other rows points at the values instead of copying them.
   */
  append(budget: Budget, data: Data, borrow = false): void {
    const { layout } = this.shape;
    const { length, children } = this;
    const rows = data.length;
    if (rows === 0) return;
    if (length + rows > MAX_OFFSET) this.#overflow(`have more than ${MAX_OFFSET} values`);
    if (layout === 'fixed') this.#appendValues(budget, data.values, 0, rows * this.#stride, borrow);
    else if (layout === 'bits') this.#values.writeBits(budget, length, rows, data.values, data.offset);
    else if (this.#offsetWords === VIEW_WORDS) this.#appendViews(budget, data);
    else if (layout === 'bytes' || layout === 'list') this.#appendRanges(budget, data, borrow);
    else if (layout === 'union') this.#appendUnion(budget, data);
    else if (layout === 'codes') {
      this.#values.convert(arrayTypeOf(this.shape));
      this.#appendValues(budget, data.values, 0, rows);
    }
    if (layout !== 'null' && layout !== 'union') this.#appendValidity(budget, data);
    for (let i = 0; i < children.length; i++) children[i].append(budget, data.children[i]);
    this.length += rows;
  }

  #overflow(problem: string): never {
    return fail('LIMIT_EXCEEDED', `Column ${show(this.shape.name)} would ${problem} in one block or dictionary.`);
  }

  #appendValues(budget: Budget, source: TypedArray, start: number, end: number, borrow = false): void {
    const values = end - start === source.length ? source : source.subarray(start, end);
    const position = this.#stride > 0 ? this.length * this.#stride : this.#end;
    if (borrow) this.#values.array = values;
    else this.#values.ensure(budget, position + end - start).set(values, position);
  }

  #appendValidity(budget: Budget, data: Data): void {
    const bitmap = data.nullCount > 0 ? data.nullBitmap : undefined;
    if (this.#nullCount === 0) {
      if (!bitmap) return;
      this.#validity.writeBits(budget, 0, this.length);
    }
    this.#nullCount += this.#validity.writeBits(budget, this.length, data.length, bitmap, data.offset);
  }

  /** Adds the text that some offsets or views cover, or for a list only counts its child rows. */
  #cover(budget: Budget, bytes: TypedArray, start: number, end: number, borrow = false): void {
    if (this.#end + end - start > MAX_OFFSET) this.#overflow('hold more than 2 GiB');
    if (this.shape.layout === 'bytes') this.#appendValues(budget, bytes, start, end, borrow);
    this.#end += end - start;
  }

  /** A 64-bit offset is two words here, of which the high one is 0. */
  #appendRanges(budget: Budget, { valueOffsets, values, length: rows }: Data, borrow: boolean): void {
    const words = this.#offsetWords;
    const source: TypedArray = words === 1 ? valueOffsets : viewAs(Int32Array, valueOffsets);
    const first = this.length * words;
    const last = rows * words;
    const shift = this.#end - source[0];
    this.#cover(budget, values, source[0], source[last], borrow);
    const offsets = this.#offsets.ensure(budget, first + last + words);
    for (let word = words; word <= last; word += words) offsets[first + word] = source[word] + shift;
  }

  /** A view's first word is its length, and the last word of a long one is its position in the one buffer of text. */
  #appendViews(budget: Budget, { values, variadicBuffers: [text], length: rows }: Data): void {
    const first = this.length * VIEW_WORDS;
    const end = first + rows * VIEW_WORDS;
    const views = this.#offsets.ensure(budget, end);
    views.set(viewAs<TypedArray>(Int32Array, values), first);
    for (let view = first; view < end; view += VIEW_WORDS) if (views[view] > INLINE_BYTES) views[view + 3] += this.#end;
    this.#cover(budget, viewAs(Uint8Array, text), 0, text.length);
  }

  #appendUnion(budget: Budget, { typeIds, valueOffsets, length: rows }: Data): void {
    this.#appendValues(budget, typeIds, 0, rows);
    if (this.#offsetWords === 0) return;
    const childTypes = (this.shape.type as AnyType).typeIds;
    const offsets = this.#offsets.ensure(budget, this.length + rows);
    for (let row = 0; row < rows; row++) {
      offsets[this.length + row] = valueOffsets[row] + this.children[childTypes.indexOf(typeIds[row])].length;
    }
  }

  /** Keeps the rows added so far. */
  commit(): void {
    this.#committed.length = this.length;
    this.#committed.nullCount = this.#nullCount;
    this.#committed.end = this.#end;
    for (let i = 0; i < this.children.length; i++) this.children[i].commit();
  }

  /** Drops the rows added since the last commit. */
  rollback(): void {
    ({ length: this.length, nullCount: this.#nullCount, end: this.#end } = this.#committed);
    for (const child of this.children) child.rollback();
  }

  /** The rows so far, with no dictionaries attached. `final` says that no more will follow. */
  view(final = false): Data {
    const { layout, type } = this.shape;
    const { length } = this;
    if (layout === 'null') return new Data(type, 0, length, length);
    this.#values.convert(arrayTypeOf(this.shape));
    const children = this.children.map((child) => child.view(final));
    const bitmap = this.#nullCount > 0 ? this.#validity.firstBits(length, final) : NO_BYTES;
    const values =
      layout === 'bits' ? this.#values.firstBits(length, final) : this.#values.first(this.#valueCount, final);
    const words = length > 0 ? this.#offsets.first(this.#offsetCount, final) : new Int32Array(this.#offsetCount);
    const make = (buffers: unknown[], text?: Uint8Array[]): Data =>
      new Data(type, 0, length, this.#nullCount, buffers as Partial<Data['buffers']>, children, undefined, text);

    if (isView(type)) return make([undefined, viewAs(Uint8Array, words), bitmap], [viewAs(Uint8Array, values)]);
    const offsets = isLarge(type) ? viewAs(BigInt64Array, words) : this.#offsetWords > 0 ? words : undefined;
    if (layout === 'union') return make([offsets, undefined, undefined, values]);
    return make([offsets, type.children && layout !== 'codes' ? undefined : values, bitmap]);
  }
}
