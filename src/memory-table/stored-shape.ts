// A stored column has one dictionary at each place in its type, which holds each distinct value once. Arriving
// codes are translated into it by value, since a caller may have rewritten a dictionary's buffers between appends.

import { Data } from 'apache-arrow/data';
import { Field } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { Vector } from 'apache-arrow/vector';
import { append } from '../column/arrow/append.js';
import { Chunked, malformed } from '../column/arrow/chunked.js';
import { checkSize } from '../column/plain/read-plain.js';
import { Resident, type Shape } from '../column/resident.js';
import { indicesFor } from '../column/shape.js';
import { take } from '../column/take.js';
import { run } from '../engine/run.js';
import { at, type Ptr, type Scope } from '../engine/scope.js';
import { type AnyType, dictionaryType, fitsType, layoutOf, widthOf, withChildren, withType } from '../types/traits.js';
import { GrowingBuffer } from './buffer.js';
import { Growing, typed } from './growing.js';
import { ValueSet } from './value-set.js';

/** The entries looked up between two checks of the limits. */
const STEP_ENTRIES = 2 ** 12;
/** Looking up one row's entry alone costs about as much as this many entries looked up in a run. */
const ENTRIES_PER_ROW = 4;

/** For a dictionary made here, the column that it is a view of. Those only grow, so their translations keep. */
const origins = new WeakMap<Data, Growing>();

/** The dictionaries attached so far to one table or batch. */
export type Attached = Map<Entries, Vector>;

/** The shape of a stored column. Its type follows its dictionaries, whose indices widen as they grow. */
export class StoredShape implements Shape {
  readonly name: string;
  type: DataType;
  readonly layout: Shape['layout'];
  readonly width: number;
  readonly children: StoredShape[];
  readonly entries: Entries | undefined;
  /** Every dictionary within it, each after those that its own values use. */
  readonly dictionaries: Entries[];

  constructor(name: string, type: DataType) {
    const layout = layoutOf(type);
    this.name = name;
    this.type = type;
    this.layout = layout;
    this.width = layout === 'fixed' ? widthOf(type) : layout === 'codes' ? 4 : ((type as AnyType).listSize ?? 1);
    this.entries = layout === 'codes' ? new Entries(name, type as AnyType) : undefined;
    this.children = this.entries ? [] : (type.children ?? []).map((field) => new StoredShape(name, field.type));
    this.dictionaries = this.entries
      ? [...this.entries.shape.dictionaries, this.entries]
      : this.children.flatMap((child) => child.dictionaries);
  }

  /** Brings the type up to date. It stays the same object unless it has changed. */
  retype(): void {
    if (this.dictionaries.length === 0) return;
    const { type, children, entries } = this;
    for (const child of children) child.retype();
    if (entries) this.type = entries.retype(type as AnyType);
    else if (children.some((child, i) => child.type !== type.children[i].type)) {
      const fields = type.children.map((field, i) => withType(field, children[i].type));
      this.type = withChildren(type, fields);
    }
  }

  /** Checks rows [from, to) of `data` and copies them into the arena, with codes into this shape's dictionaries. */
  stage(scope: Scope, data: Data, from: number, to: number, column = new Resident(this)): Resident {
    if (this.children.length === 0 && !this.entries) {
      append(scope, column, data, from, to);
      return column;
    }
    const translations: (() => void)[] = [];
    this.#plan(scope, data, column, translations);
    append(scope, column, data, from, to);
    for (const translate of translations) translate();
    this.retype();
    return column;
  }

  #plan(scope: Scope, data: Data, column: Resident, translations: (() => void)[]): void {
    const { entries } = this;
    const { dictionary } = data;
    const start = column.length;
    if (entries && dictionary?.length) {
      translations.push(() => entries.translate(scope, dictionary, at(column.values, start), column.length - start));
    }
    this.children.forEach((child, i) => {
      const inner = data.children[i];
      if (!inner) return;
      if (!fitsType(inner.type, child.type)) malformed(this.name, `a child does not hold ${child.type}`);
      child.#plan(scope, inner, column.children[i], translations);
    });
  }

  /** Stored data with this shape's present type and, given `attached`, with its dictionaries. */
  bind(data: Data, attached?: Attached): Data {
    const { type, entries } = this;
    if (data.type === type && this.dictionaries.length === 0) return data;
    const { buffers } = data;
    const children = this.children.map((child, i) => child.bind(data.children[i], attached));
    if (entries) {
      const { ArrayType } = (type as AnyType).indices;
      if (!(data.values instanceof ArrayType)) buffers[1] = new ArrayType(data.values);
      if (attached && !attached.has(entries)) attached.set(entries, entries.shape.vectorOf(entries.column, attached));
    }
    const dictionary = entries && attached?.get(entries);
    return new Data(type, 0, data.length, data.nullCount, buffers, children, dictionary, [...data.variadicBuffers]);
  }

  /** The rows of `column`, which will never be rolled back, as a dictionary. */
  vectorOf(column: Growing, attached: Attached = new Map()): Vector {
    const data = this.bind(column.view(), attached);
    origins.set(data, column);
    return new Vector([data]);
  }
}

/** What is known of one arriving dictionary. */
class Translation {
  /** The stored code of each of its first `length` entries, as 32-bit words. */
  readonly codes = new GrowingBuffer();
  length = 0;
  /** Whether each of those is its own position. */
  unchanged = true;
  /** The rows translated so far. */
  rows = 0;
  parts: Chunked | undefined;
}

/** The one dictionary at one place in a stored column. */
export class Entries {
  readonly declared: AnyType;
  readonly shape: StoredShape;
  readonly column: Growing;
  readonly #values = new ValueSet();
  /** False once two dictionaries have disagreed on their order. */
  #ordered = true;
  #committed = { size: 0, ordered: true };
  #seenParts = new WeakSet<Data>();
  #lasting = new WeakMap<Growing, Translation>();
  /** Translations of the caller's dictionaries, which hold for one input only. */
  readonly #passing = new Map<Vector, Translation>();

  constructor(name: string, declared: AnyType) {
    this.declared = declared;
    this.shape = new StoredShape(name, declared.dictionary);
    this.column = new Growing(this.shape);
  }

  /** The working memory that it holds beside the entries. */
  get overhead(): number {
    return this.#values.byteLength;
  }

  /** The type of codes into these entries: `type`, if that is still right. */
  retype(type: AnyType): DataType {
    this.shape.retype();
    const indices = indicesFor(this.declared.indices, this.column.length) as AnyType;
    const ordered = this.declared.isOrdered && this.#ordered;
    const same = type.dictionary === this.shape.type && type.indices.bitWidth === indices.bitWidth;
    return same && type.isOrdered === ordered ? type : dictionaryType(this.shape.type, indices, type.id, ordered);
  }

  /** Turns checked codes into `dictionary` into codes into these entries, in time that `rows` bounds once it is known. */
  translate(scope: Scope, dictionary: Vector, codes: Ptr, rows: number): void {
    if (rows === 0) return;
    const origin = dictionary.data.length === 1 ? origins.get(dictionary.data[0]) : undefined;
    const known = (origin ? this.#lasting.get(origin) : this.#passing.get(dictionary)) ?? new Translation();
    if (origin) this.#lasting.set(origin, known);
    else this.#passing.set(dictionary, known);
    known.rows += rows;

    if (known.length < dictionary.length) {
      const parts = known.parts ?? this.#partsOf(dictionary);
      if (!origin) known.parts = parts;
      const isNew = !this.#seenParts.has(parts.chunks[0]);
      if (!origin && !isNew && known.rows * ENTRIES_PER_ROW < parts.length) {
        this.#translateRows(scope, parts, codes, rows);
        return;
      }
      this.#learn(scope, parts, known);
    }
    if (known.unchanged) return;
    const table = typed<Int32Array>(Int32Array, known.codes.first(known.length * 4, false));
    if (rows < table.length) {
      const words = scope.words(codes, rows);
      for (let row = 0; row < rows; row++) words[row] = table[words[row]];
    } else {
      const out = scope.alloc(rows * 4);
      scope.kernels.takeValues(scope.copyOf(table), 4, codes, rows, false, out);
      scope.arena.bytes.copyWithin(codes, out, at(out, rows));
    }
  }

  #partsOf({ data, length }: Vector): Chunked {
    checkSize(length, 1);
    const { name, type } = this.shape;
    if (!data.every((part) => fitsType(part.type, type))) malformed(name, `its dictionary does not hold ${type}`);
    return new Chunked(new Field(name, type), data);
  }

  /** Looks up every entry that `known` lacks. */
  #learn(scope: Scope, parts: Chunked, known: Translation): void {
    let table: Int32Array = new Int32Array(0);
    this.#lookUpRun(scope, parts, known.length, (code) => {
      // It grows with the entries that have been checked, since the dictionary's length is only a claim.
      if (known.length >= table.length)
        table = typed(Int32Array, known.codes.ensure(scope.budget, known.length * 4 + 4));
      known.unchanged &&= code === known.length;
      table[known.length++] = code;
    });
  }

  /** Looks up just the entries that some rows use, after any parts that a delta has added. */
  #translateRows(scope: Scope, parts: Chunked, codes: Ptr, rows: number): void {
    let seen = parts.chunks.length;
    while (!this.#seenParts.has(parts.chunks[seen - 1])) seen--;
    this.#lookUpRun(scope, parts, parts.starts[seen], () => {});
    const scratch = scope.child();
    const used = new Resident(this.shape);
    for (let row = 0; row < rows; row++) {
      const entry = scope.word(codes, row);
      parts.each(entry, entry + 1, (data, from, to) => this.shape.stage(scratch, data, from, to, used));
    }
    this.#lookUp(scratch, used, (code, row) => {
      this.#ordered &&= code === scope.word(codes, row);
      scope.setWord(codes, row, code);
    });
    scratch.close();
  }

  #lookUpRun(scope: Scope, parts: Chunked, start: number, visit: (code: number) => void): void {
    const scratch = scope.child();
    for (let entry = start; entry < parts.length; entry += STEP_ENTRIES) {
      const staged = new Resident(this.shape);
      parts.each(entry, entry + STEP_ENTRIES, (data, from, to) => this.shape.stage(scratch, data, from, to, staged));
      this.#lookUp(scratch, staged, (code, row) => {
        this.#ordered &&= code === entry + row;
        visit(code);
      });
      scope.budget.check(staged.length);
      scratch.close();
    }
    scratch.close();
    for (let i = start && parts.chunkAt(start); i < parts.chunks.length; i++) this.#seenParts.add(parts.chunks[i]);
  }

  /** Finds the code of each staged value, and stores those that are new. */
  #lookUp(scope: Scope, staged: Resident, visit: (code: number, row: number) => void): void {
    const fresh = scope.alloc(staged.length * 4);
    let rows = 0;
    for (let row = 0; row < staged.length; row++) {
      const code = this.#values.add(scope, staged, row);
      if (code === this.column.length + rows) scope.setWord(fresh, rows++, row);
      visit(code, row);
    }
    if (rows === staged.length) this.column.push(scope, staged);
    else if (rows > 0) this.column.push(scope, run(scope, take(scope, staged, { ptr: fresh, rows, padded: false })));
  }

  /** Ends an input: its owner is now free to change it. */
  release(): void {
    if (this.#passing.size > 0) this.#passing.clear();
  }

  /** Keeps the entries added so far. */
  commit(): void {
    this.#committed = { size: this.#values.size, ordered: this.#ordered };
    this.column.commit();
  }

  /** Drops the entries added since the last commit. */
  rollback(): void {
    this.#values.truncate(this.#committed.size);
    this.#ordered = this.#committed.ordered;
    this.column.rollback();
    this.#seenParts = new WeakSet();
    this.#lasting = new WeakMap();
    this.release();
  }
}
