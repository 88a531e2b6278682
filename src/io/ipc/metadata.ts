// apache-arrow decodes metadata without checking it: a damaged length has it loop two billion times, and a field can
// be its own child. So every vector and string that it will follow is first walked here, within a bound on the work.

import { Type } from 'apache-arrow/enum';
import { Footer } from 'apache-arrow/ipc/metadata/file';
import { Message } from 'apache-arrow/ipc/metadata/message';
import type { Budget } from '../../base/budget.js';
import { ArrowJoinError, fail } from '../../base/errors.js';
import { MAX_NESTING } from '../../base/limits.js';

/** The place of each member that matters in its flatbuffer table, as Arrow's .fbs files declare them. */
const MESSAGE = { headerType: 1, header: 2, metadata: 4 };
const FOOTER = { schema: 1, dictionaries: 2, batches: 3 };
const SCHEMA = { endianness: 0, fields: 1, metadata: 2 };
const FIELD = { name: 0, typeId: 2, type: 3, children: 5, metadata: 6 };
const BATCH = { nodes: 1, buffers: 2, variadicCounts: 4 };
const [SCHEMA_HEADER, DICTIONARY_HEADER, BATCH_HEADER] = [1, 2, 3];
const DICTIONARY_DATA = 1;
/** A timestamp's zone and a union's ids. */
const TYPE_DETAIL = 1;
const MAX_UNION_ID = 127;

/** Writers may share strings and tables, so decoding may visit this many times the metadata's bytes. */
const MAX_SHARING = 16;
/** About what the objects decoded from one field or one entry of a vector take. */
const [FIELD_BYTES, ENTRY_BYTES] = [512, 32];

/** Refuses bytes that started as Arrow IPC and then went wrong. */
export function damaged(problem: string, cause?: unknown): never {
  return fail('BAD_DATA', `The Arrow IPC data is damaged: ${problem}.`, cause);
}

/** Runs apache-arrow on untrusted bytes, and reports whatever it throws as BAD_DATA. */
export function distrusting<T>(what: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    if (error instanceof ArrowJoinError) throw error;
    return damaged(`${what} cannot be read`, error);
  }
}

/** Walks one flatbuffer. A read outside it throws a RangeError. */
class Walk {
  readonly #view: DataView;
  readonly #budget: Budget;
  #visited = 0;
  #decoded = 0;

  constructor(bytes: Uint8Array, budget: Budget) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#budget = budget;
  }

  #spend(visited: number, decoded: number): void {
    this.#visited += visited;
    this.#decoded += decoded;
    if (this.#visited > this.#view.byteLength * MAX_SHARING) damaged('its metadata repeats itself');
    this.#budget.expect(this.#decoded, 'The Arrow IPC metadata');
  }

  #follow(position: number): number {
    return position + this.#view.getInt32(position, true);
  }

  /** Where a member of a table is, if it is present. */
  #member(table: number, place: number): number | undefined {
    const vtable = table - this.#view.getInt32(table, true);
    const entry = 4 + 2 * place;
    const offset = entry < this.#view.getInt16(vtable, true) ? this.#view.getInt16(vtable + entry, true) : 0;
    return offset === 0 ? undefined : table + offset;
  }

  #byte(table: number, place: number): number {
    const position = this.#member(table, place);
    return position === undefined ? 0 : this.#view.getUint8(position);
  }

  #table(table: number, place: number): number {
    return this.#follow(this.#member(table, place) ?? damaged('its metadata lacks a part'));
  }

  /** Checks a vector, or with a `width` of 1 a string, and visits the position of each element. */
  #vector(table: number, place: number, width: number, visit?: (position: number) => void): void {
    const member = this.#member(table, place);
    if (member === undefined) return;
    const start = this.#follow(member) + 4;
    const length = this.#view.getUint32(start - 4, true);
    if (start + length * width > this.#view.byteLength) damaged('a list in its metadata runs past the end');
    this.#spend(length * width, length * (width === 1 ? 1 : ENTRY_BYTES));
    if (visit) for (let i = 0; i < length; i++) visit(start + i * width);
  }

  #pairs(table: number, place: number): void {
    this.#vector(table, place, 4, (position) => {
      for (const keyOrValue of [0, 1]) this.#vector(this.#follow(position), keyOrValue, 1);
    });
  }

  #fields(table: number, place: number, depth: number): void {
    this.#vector(table, place, 4, (position) => {
      if (depth > MAX_NESTING) fail('LIMIT_EXCEEDED', `A column is nested more than ${MAX_NESTING} levels deep.`);
      // No field is smaller than this, and none is shared.
      this.#spend(8 * MAX_SHARING, FIELD_BYTES);
      const field = this.#follow(position);
      const typeId = this.#byte(field, FIELD.typeId);
      this.#vector(field, FIELD.name, 1);
      if (typeId === Type.Timestamp) this.#vector(this.#table(field, FIELD.type), TYPE_DETAIL, 1);
      if (typeId === Type.Union) {
        this.#vector(this.#table(field, FIELD.type), TYPE_DETAIL, 4, (id) => {
          if (this.#view.getUint32(id, true) > MAX_UNION_ID) damaged("a union's type id is out of range");
        });
      }
      this.#pairs(field, FIELD.metadata);
      this.#fields(field, FIELD.children, depth + 1);
    });
  }

  #schema(schema: number): void {
    if (this.#byte(schema, SCHEMA.endianness) !== 0) fail('BAD_DATA', 'Big-endian Arrow data is not supported.');
    this.#fields(schema, SCHEMA.fields, 0);
    this.#pairs(schema, SCHEMA.metadata);
  }

  message(): void {
    const root = this.#follow(0);
    const kind = this.#byte(root, MESSAGE.headerType);
    const header = this.#table(root, MESSAGE.header);
    this.#pairs(root, MESSAGE.metadata);
    if (kind === SCHEMA_HEADER) this.#schema(header);
    else if (kind === BATCH_HEADER || kind === DICTIONARY_HEADER) {
      const batch = kind === BATCH_HEADER ? header : this.#table(header, DICTIONARY_DATA);
      this.#vector(batch, BATCH.nodes, 16);
      this.#vector(batch, BATCH.buffers, 16);
      this.#vector(batch, BATCH.variadicCounts, 8);
    } else damaged('a message is not a schema, a dictionary or a batch');
  }

  footer(): void {
    const root = this.#follow(0);
    this.#schema(this.#table(root, FOOTER.schema));
    this.#vector(root, FOOTER.dictionaries, 24);
    this.#vector(root, FOOTER.batches, 24);
  }
}

/** `bytes`, or a copy if they don't start where every typed array can. */
export function aligned(bytes: Uint8Array): Uint8Array {
  return bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes);
}

/** A message's metadata, with its header decoded. It keeps no hold on `bytes`. */
export function decodeMessage(bytes: Uint8Array, budget: Budget): Message {
  return distrusting("a message's metadata", () => {
    new Walk(bytes, budget).message();
    const message = Message.decode(aligned(bytes));
    const { bodyLength, version, headerType } = message;
    if (bodyLength < 0) damaged('a body has a negative length');
    return new Message(bodyLength, version, headerType, message.header());
  });
}

/** A file's footer. */
export function decodeFooter(bytes: Uint8Array, budget: Budget): Footer {
  return distrusting("the file's footer", () => {
    new Walk(bytes, budget).footer();
    return Footer.decode(aligned(bytes));
  });
}
