// Turns messages into blocks. Every size that a message claims is checked before anything is made of that size.
// Offsets, views and codes are checked later, by the kernels that store the block.

import type { Data } from 'apache-arrow/data';
import { MetadataVersion } from 'apache-arrow/enum';
import type { RecordBatch as BatchHeader, DictionaryBatch } from 'apache-arrow/ipc/metadata/message';
import type { Field, Schema } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import type { Vector } from 'apache-arrow/vector';
import { CompressedVectorLoader } from 'apache-arrow/visitor/vectorloader';
import type { Budget } from '../../base/budget.js';
import { checkSize } from '../../column/plain/read-plain.js';
import { bitmapBytes } from '../../engine/scope.js';
import { Growing } from '../../memory-table/growing.js';
import { adoptFields, type Input } from '../../memory-table/input.js';
import { inScope } from '../../memory-table/insert.js';
import { StoredShape } from '../../memory-table/stored-shape.js';
import { adoptType } from '../../types/traits.js';
import type { Codec } from '../codecs/codec.js';
import { Framer } from './framing.js';
import { aligned, damaged, distrusting } from './metadata.js';

/** A compressed buffer starts with its full length, or with this if it was left as it is. */
const NOT_COMPRESSED = -1;
const LENGTH_BYTES = 8;

/** The entries that have arrived under one dictionary id. */
interface Dictionary {
  readonly shape: StoredShape;
  readonly column: Growing;
  charged: number;
}

/** apache-arrow reads an absent name, which is how an empty one is written, as null. */
function nameFields(fields: readonly Field[]): void {
  for (const field of fields) {
    if (!field) continue;
    Object.assign(field, { name: field.name ?? '' });
    nameFields(field.type.children ?? []);
  }
}

/** A buffer as it is stored, and its length once decompressed, if it has to be. */
function findBuffers({ buffers, compression }: BatchHeader, body: Uint8Array): [Uint8Array, number?][] {
  return buffers.map(({ offset, length }) => {
    if (offset < 0 || length < 0 || offset + length > body.length) damaged('a buffer lies outside its body');
    const bytes = body.subarray(offset, offset + length);
    if (!compression || length === 0) return [bytes];
    if (length < LENGTH_BYTES) damaged('a compressed buffer lacks its length');
    const full = Number(new DataView(bytes.buffer, bytes.byteOffset).getBigInt64(0, true));
    if (full < NOT_COMPRESSED) damaged('a compressed buffer has a negative length');
    return [bytes.subarray(LENGTH_BYTES), full === NOT_COMPRESSED ? undefined : full];
  });
}

/** Decodes an Arrow IPC stream or file, a chunk at a time. */
export class Decoder {
  readonly framer: Framer;
  /** The record batches, and their rows, so far. */
  blocks = 0;
  rows = 0;
  readonly #budget: Budget;
  readonly #codecs: readonly Codec[];
  /** As it was sent, with the stream's dictionary ids. */
  #schema: Schema | undefined;
  #fields: Field[] = [];
  readonly #dictionaries = new Map<number, Dictionary>();
  readonly #vectors = new Map<number, Vector>();

  /**
   * `codecs` are by Arrow's CompressionType. A reader of this package's own bytes gives none, and so ships none.
   * `origin` names the bytes, to start a sentence.
   */
  constructor(budget: Budget, codecs: readonly Codec[] = [], origin?: string) {
    this.framer = new Framer(budget, origin);
    this.#budget = budget;
    this.#codecs = codecs;
  }

  /**
   * What `chunk` completes: first an input with no blocks, for the schema, and then one for each batch. Each is
   * unchecked and may point into the chunk, so store it before taking the next. `last` says that no chunk follows.
   */
  *read(chunk: Uint8Array, last: boolean): Generator<Input> {
    const budget = this.#budget;
    for (const { message, body } of this.framer.read(chunk, last)) {
      budget.check();
      if (message.version < MetadataVersion.V4) damaged('its format is older than Arrow 0.8');
      if (message.isSchema()) {
        this.#readSchema(message.header());
        yield { fields: this.#fields, metadata: this.#schema?.metadata, blocks: [] };
        continue;
      }
      const schema = this.#schema ?? damaged('it does not start with a schema');
      if (message.isDictionaryBatch()) {
        this.#readDictionary(schema, message.header(), body);
        continue;
      }
      const header = message.header() as BatchHeader;
      const [columns, charged] = this.#load(schema, header, body, schema.fields);
      budget.addRows(header.length);
      this.blocks++;
      this.rows += header.length;
      yield { fields: this.#fields, metadata: schema.metadata, blocks: [{ rows: header.length, columns }] };
      budget.release(charged);
    }
    if (this.framer.done && !this.#schema) damaged('it ends before its schema');
  }

  #readSchema(schema: Schema): void {
    if (this.#schema) damaged('it has a second schema');
    checkSize(0, schema.fields.length);
    nameFields(schema.fields);
    this.#fields = adoptFields(schema.fields);
    this.#schema = schema;
  }

  #readDictionary(schema: Schema, { id, isDelta, data: header }: DictionaryBatch, body: Uint8Array): void {
    const budget = this.#budget;
    const type = schema.dictionaries.get(id) ?? damaged(`no column uses dictionary ${id}`);
    const [[data], charged] = this.#load(schema, header, body, [type]);
    let dictionary = this.#dictionaries.get(id);
    if (!dictionary || !isDelta) {
      budget.release(dictionary?.charged ?? 0);
      const shape = new StoredShape(`dictionary ${id}`, adoptType(type, `Dictionary ${id}`));
      dictionary = { shape, column: new Growing(shape), charged: 0 };
      this.#dictionaries.set(id, dictionary);
    }
    const { shape, column } = dictionary;
    inScope(budget, (scope) => column.push(scope, shape.stage(scope, data, 0, data.length)));
    budget.release(charged + dictionary.charged);
    // Each entry will also need a word for its translation.
    dictionary.charged = column.byteLength + column.length * 4;
    for (const inner of shape.dictionaries) {
      inner.release();
      dictionary.charged += inner.column.byteLength + inner.overhead;
    }
    budget.reserve(dictionary.charged, 'A dictionary of the Arrow IPC data');
    this.#vectors.set(id, shape.vectorOf(column));
  }

  /** The columns of a batch, and the bytes that have been reserved for them. */
  #load(schema: Schema, header: BatchHeader, body: Uint8Array, types: (Field | DataType)[]): [Data[], number] {
    const { nodes, buffers, compression, variadicBufferCounts: counts } = header;
    const what = 'A batch of the Arrow IPC data';
    // Some types need no bytes for their rows, so each row is taken to need a bit.
    for (const { length } of [header, ...nodes]) {
      if (length < 0) damaged('a batch has a negative length');
      this.#budget.expect(bitmapBytes(length), what);
      checkSize(length, 0);
    }
    if (counts.some((count) => count < 0) || counts.reduce((sum, count) => sum + count, 0) > buffers.length) {
      damaged('a column claims more buffers than its batch has');
    }
    const found = findBuffers(header, body);
    const charged = found.reduce((sum, [bytes, full]) => sum + (full ?? (bytes.byteOffset % 8 && bytes.length)), 0);
    this.#budget.reserve(charged, what);
    const decoded = found.map(([bytes, full]) => {
      if (full === undefined) return aligned(bytes);
      this.#budget.check(full);
      return (this.#codecs[compression?.type ?? 0] ?? damaged('its compression is unknown'))(bytes, full);
    });
    const loader = new CompressedVectorLoader(decoded, nodes, buffers, this.#vectors, schema.metadataVersion, counts);
    const columns = distrusting('a batch', () => loader.visitMany(types) as Data[]);
    if (columns.some(({ length }) => length !== header.length)) damaged('a column is not as long as its batch');
    return [columns, charged];
  }
}
