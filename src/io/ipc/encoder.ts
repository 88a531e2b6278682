// Writes batches as the messages of an Arrow IPC stream.

import type { Data } from 'apache-arrow/data';
import type { Budget } from '../../base/budget.js';
import { COPIED_BYTES_PER_WORK } from '../../base/deadline.js';
import { append } from '../../column/arrow/append.js';
import { Resident } from '../../column/resident.js';
import type { TableLike } from '../../column/table/table-like.js';
import type { Scope } from '../../engine/scope.js';
import { type BlockSize, blockSizeOf } from '../../memory-table/blocks.js';
import { GrowingColumn } from '../../memory-table/growing-column.js';
import { inScope } from '../../memory-table/insert.js';
import type { StoredDictionary } from '../../memory-table/stored-shape.js';
import { layOutColumns, padded } from './format/body.js';
import { CONTINUATION } from './format/framing.js';
import { type DictionaryHeader, encodeBatchMessage, encodeSchemaMessage } from './format/message.js';
import { type Packed, Repacker } from './repacker.js';

const PREFIX_BYTES = 8;
/** A dictionary that is sent whole each time it grows starts again much sooner than one that is sent in deltas. */
const REPLACED_DICTIONARY_BYTES = 2 ** 16;

/** The size of a block, and how a dictionary that has grown is sent: its new entries, or all of it again. */
export interface EncoderOptions extends Partial<BlockSize> {
  readonly dictionaries?: 'delta' | 'replace' | undefined;
}

/** Encodes tables as one stream. Each chunk is a whole message in a buffer of its own. */
export class Encoder {
  /** The record batches, their rows, and all the bytes so far. */
  blocks = 0;
  rows = 0;
  bytes = 0;
  readonly #budget: Budget;
  readonly #repacker: Repacker;
  #started = false;
  /** How many entries of each dictionary have been sent. */
  readonly #sent = new WeakMap<StoredDictionary, number>();
  readonly #replaces: boolean;
  /** Dictionaries are numbered from 0 on the wire, so that equal tables give equal bytes. */
  readonly #wireIds = new Map<number, number>();

  constructor(scope: Scope, options?: EncoderOptions) {
    this.#budget = scope.budget;
    this.#replaces = options?.dictionaries === 'replace';
    const size = blockSizeOf(options, scope.budget.maxMemory);
    this.#repacker = new Repacker(scope, size, 'share', this.#replaces ? REPLACED_DICTIONARY_BYTES : undefined);
  }

  /** The messages that `table` fills. Its last rows may wait for the next. */
  *write(table: TableLike): Generator<Uint8Array<ArrayBuffer>> {
    const input = this.#repacker.read(table);
    this.#budget.addRows(input.blocks.reduce((total, { rows }) => total + rows, 0));
    for (const packed of this.#repacker.push(input)) yield* this.#encode(packed);
  }

  /** The messages that remain, before the end marker. */
  *finish(): Generator<Uint8Array<ArrayBuffer>> {
    for (const packed of this.#repacker.finish()) yield* this.#encode(packed);
  }

  /** The end marker. */
  end(): Uint8Array<ArrayBuffer> {
    return this.#frame(new Uint8Array(0), 0);
  }

  *#encode({ batch, dictionaries }: Packed): Generator<Uint8Array<ArrayBuffer>> {
    if (!this.#started)
      yield this.#frame(
        encodeSchemaMessage(batch.schema, (id) => this.#wireId(id)),
        0,
      );
    this.#started = true;
    for (const entries of dictionaries) {
      const sent = this.#sent.get(entries);
      if (sent === entries.column.length) continue;
      this.#sent.set(entries, entries.column.length);
      const isDelta = sent !== undefined && !this.#replaces;
      const added = this.#entriesFrom(entries, isDelta ? sent : 0);
      yield this.#message(added.length, [added], { id: this.#wireId(entries.declared.id), isDelta });
    }
    this.blocks++;
    this.rows += batch.numRows;
    yield this.#message(batch.numRows, batch.data.children);
  }

  #wireId(id: number): number {
    if (!this.#wireIds.has(id)) this.#wireIds.set(id, this.#wireIds.size);
    return this.#wireIds.get(id) as number;
  }

  /** The entries from `start` on. They are copied, because a body is not laid out from slices. */
  #entriesFrom({ shape, column }: StoredDictionary, start: number): Data {
    if (start === 0) return column.view();
    return inScope(this.#budget, (scope) => {
      const [staged, copy] = [new Resident(shape), new GrowingColumn(shape)];
      append(scope, staged, shape.bind(column.view(), new Map()), start, column.length);
      copy.push(scope, staged);
      return copy.view();
    });
  }

  #message(rows: number, columns: readonly Data[], dictionary?: DictionaryHeader): Uint8Array<ArrayBuffer> {
    const { header, contents, byteLength } = layOutColumns(rows, columns);
    const bytes = this.#frame(encodeBatchMessage(header, byteLength, dictionary), byteLength);
    const body = bytes.subarray(bytes.length - byteLength);
    for (const [i, [offset]] of header.buffers.entries()) body.set(contents[i], offset);
    this.#budget.count(byteLength / COPIED_BYTES_PER_WORK);
    return bytes;
  }

  /** A message with its body still to be filled in. */
  #frame(metadata: Uint8Array, bodyBytes: number): Uint8Array<ArrayBuffer> {
    const metadataBytes = padded(metadata.length);
    this.#budget.expect(PREFIX_BYTES + metadataBytes + bodyBytes, 'A block');
    const bytes = new Uint8Array(PREFIX_BYTES + metadataBytes + bodyBytes);
    new Int32Array(bytes.buffer).set([CONTINUATION, metadataBytes]);
    bytes.set(metadata, PREFIX_BYTES);
    this.bytes += bytes.length;
    return bytes;
  }
}
