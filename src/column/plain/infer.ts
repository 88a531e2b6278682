import { Field } from 'apache-arrow/schema';
import {
  Binary,
  Bool,
  type DataType,
  Float64,
  Int64,
  List,
  Null,
  Struct,
  TimestampMillisecond,
  Utf8,
} from 'apache-arrow/type';
import { fail, show } from '../../base/errors.js';
import { MAX_COLUMNS, MAX_NESTING } from '../../base/limits.js';

const FLAT_TYPES: Readonly<Record<string, () => DataType>> = {
  number: () => new Float64(),
  bigint: () => new Int64(),
  string: () => new Utf8(),
  boolean: () => new Bool(),
  Date: () => new TimestampMillisecond('UTC'),
  Uint8Array: () => new Binary(),
};

/** The kind of a plain value that is not null: a key of FLAT_TYPES, 'array', 'object', or one with no Arrow type. */
export function kindOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value;
  if (value?.constructor === Object) return 'object';
  if (value instanceof Date) return 'Date';
  if (value instanceof Uint8Array) return 'Uint8Array';
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)) return 'array';
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  return tag === 'Object' || tag === 'Row' ? 'object' : tag;
}

/** Past this many values, counting nulls, objects are refused if fewer than this share of the values are there. */
const SPARSE_VALUES = 2 ** 22;
const SPARSE_SHARE = 2 ** -8;

/** Refuses objects that each have properties of their own, since every one would get a null for all the others'. */
export function checkDensity(what: string, objects: number, names: number, found: number): void {
  if (objects * names <= Math.max(SPARSE_VALUES, found / SPARSE_SHARE)) return;
  fail(
    'LIMIT_EXCEEDED',
    `${what} have ${names} different properties, and few in common. Use joinRows, which passes objects on as they are.`,
  );
}

/** Works out a column's type from all of its plain values. */
export class TypeGuess {
  readonly #name: string;
  readonly #objectsName: string;
  readonly #depth: number;
  #kind: string | undefined;
  #firstRow = 0;
  /** How many objects there have been, and how many properties they had in all. */
  #objects = 0;
  #properties = 0;
  readonly #members = new Map<string, TypeGuess>();

  constructor(name: string, depth = 0) {
    if (depth > MAX_NESTING) {
      fail('LIMIT_EXCEEDED', `Column ${show(name)} is nested more than ${MAX_NESTING} levels deep, or holds itself.`);
    }
    this.#name = name;
    this.#objectsName = `The objects in column ${show(name)}`;
    this.#depth = depth;
  }

  add(value: unknown, row: number): void {
    if (value === null || value === undefined) return;
    const kind = kindOf(value);
    if (kind !== this.#kind) this.#settle(kind, value, row);
    if (kind === 'array') for (const item of value as unknown[]) this.#member('item').add(item, row);
    else if (kind === 'object') this.#addObject(value as Record<string, unknown>, row);
  }

  /** Adds values, of which the first is of row `firstRow`. */
  addAll(values: readonly unknown[], firstRow: number): void {
    for (let i = 0; i < values.length; i++) this.add(values[i], firstRow + i);
  }

  /** Whether no later value can change the type. */
  get isFinal(): boolean {
    return Object.hasOwn(FLAT_TYPES, this.#kind ?? '');
  }

  #addObject(object: Record<string, unknown>, row: number): void {
    const keys = Object.keys(object);
    for (const key of keys) this.#member(key).add(object[key], row);
    this.#properties += keys.length;
    checkDensity(this.#objectsName, ++this.#objects, this.#members.size, this.#properties);
  }

  get type(): DataType {
    const fields = [...this.#members].map(([name, member]) => new Field(name, member.type, true));
    if (this.#kind === 'object') return new Struct(fields);
    if (this.#kind === 'array') return new List(fields[0] ?? new Field('item', new Null(), true));
    return this.#kind ? FLAT_TYPES[this.#kind]() : new Null();
  }

  #settle(kind: string, value: unknown, row: number): void {
    const found = `Column ${show(this.#name)} has ${show(value)} in row ${row}`;
    if (!Object.hasOwn(FLAT_TYPES, kind) && kind !== 'array' && kind !== 'object') {
      fail('TYPE_MISMATCH', `${found}, and a ${kind} has no Arrow type.`);
    }
    if (this.#kind) {
      fail(
        'TYPE_MISMATCH',
        `${found}, a ${kind}, but a ${this.#kind} in row ${this.#firstRow}. Use one kind in a column, or joinRows.`,
      );
    }
    [this.#kind, this.#firstRow] = [kind, row];
  }

  #member(key: string): TypeGuess {
    let member = this.#members.get(key);
    if (!member) {
      if (this.#members.size === MAX_COLUMNS) {
        fail('LIMIT_EXCEEDED', `${this.#objectsName} have more than ${MAX_COLUMNS} properties.`);
      }
      member = new TypeGuess(this.#name, this.#depth + 1);
      this.#members.set(key, member);
    }
    return member;
  }
}
