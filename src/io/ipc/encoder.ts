// Writes batches as the messages of an Arrow IPC stream. apache-arrow lays out the buffers and encodes the metadata.

import type { Data } from 'apache-arrow/data';
import { RecordBatch as BatchHeader, DictionaryBatch, Message } from 'apache-arrow/ipc/metadata/message';
import { Vector } from 'apache-arrow/vector';
import { VectorAssembler } from 'apache-arrow/visitor/vectorassembler';
import type { Budget } from '../../base/budget.js';
import { append } from '../../column/arrow/append.js';
import { Resident } from '../../column/resident.js';
import type { TableLike } from '../../column/table/table-like.js';
import { type BlockSize, blockSizeOf } from '../../memory-table/blocks.js';
import { Growing } from '../../memory-table/growing.js';
import { inScope } from '../../memory-table/insert.js';
import type { Entries } from '../../memory-table/stored-shape.js';
import { CONTINUATION } from './framing.js';
import { type Packed, Repacker } from './repacker.js';

const PREFIX_BYTES = 8;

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
  readonly #sent = new WeakMap<Entries, number>();

  constructor(budget: Budget, size?: Partial<BlockSize>) {
    this.#budget = budget;
    this.#repacker = new Repacker(budget, blockSizeOf(size, budget.maxMemory), 'share');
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
    if (!this.#started) yield this.#frame(Message.encode(Message.from(batch.schema)), 0);
    this.#started = true;
    for (const entries of dictionaries) {
      const sent = this.#sent.get(entries);
      if (sent === entries.column.length) continue;
      this.#sent.set(entries, entries.column.length);
      const added = this.#entriesFrom(entries, sent ?? 0);
      const wrap = (header: BatchHeader): DictionaryBatch =>
        new DictionaryBatch(header, entries.declared.id, sent !== undefined);
      yield this.#message(added.length, VectorAssembler.assemble(new Vector([added])), wrap);
    }
    this.blocks++;
    this.rows += batch.numRows;
    yield this.#message(batch.numRows, VectorAssembler.assemble(batch), (header) => header);
  }

  /** A copy, because apache-arrow does not write every type's slices correctly. */
  #entriesFrom({ shape, column }: Entries, start: number): Data {
    if (start === 0) return column.view();
    return inScope(this.#budget, (scope) => {
      const [staged, copy] = [new Resident(shape), new Growing(shape)];
      append(scope, staged, shape.bind(column.view(), new Map()), start, column.length);
      copy.push(scope, staged);
      return copy.view();
    });
  }

  #message(
    rows: number,
    { nodes, buffers, bufferRegions, byteLength, variadicBufferCounts }: VectorAssembler,
    wrap: (header: BatchHeader) => BatchHeader | DictionaryBatch,
  ): Uint8Array<ArrayBuffer> {
    const header = wrap(new BatchHeader(rows, nodes, bufferRegions, null, variadicBufferCounts));
    const bytes = this.#frame(Message.encode(Message.from(header, byteLength)), byteLength);
    const body = bytes.subarray(bytes.length - byteLength);
    buffers.forEach((view, i) => {
      body.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), bufferRegions[i].offset);
    });
    return bytes;
  }

  /** A message with its body still to be filled in. */
  #frame(metadata: Uint8Array, bodyBytes: number): Uint8Array<ArrayBuffer> {
    const padded = Math.ceil(metadata.length / 8) * 8;
    this.#budget.expect(PREFIX_BYTES + padded + bodyBytes, 'A block');
    const bytes = new Uint8Array(PREFIX_BYTES + padded + bodyBytes);
    new Int32Array(bytes.buffer).set([CONTINUATION, padded]);
    bytes.set(metadata, PREFIX_BYTES);
    this.bytes += bytes.length;
    return bytes;
  }
}
