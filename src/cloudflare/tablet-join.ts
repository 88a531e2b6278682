// A join beside a tablet. It holds the right side, or a piece of it, and one stored block.

import { Data } from 'apache-arrow/data';
import { Field } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import { Bool } from 'apache-arrow/type';
import type { Budget } from '../base/budget.js';
import { makeTable } from '../column/arrow/batches.js';
import { Chunked } from '../column/arrow/chunked.js';
import type { TableLike } from '../column/table/table-like.js';
import { Context } from '../engine/context.js';
import { bitmapBytes } from '../engine/scope.js';
import { JoinIndex } from '../join/join-index.js';
import { joinIndices } from '../join/join-indices.js';
import { joinStream } from '../join/join-stream.js';
import type { JoinStats } from '../join/options.js';
import { RangeRouter } from '../route/range-router.js';
import { Scatter } from '../route/scatter.js';
import type { BlockEntry } from './block-store.js';
import { decodeBlock, encodeBlocks, scoped } from './blocks.js';
import { type Call, totalBytes } from './call.js';
import type { Output } from './cursor.js';
import type { JoinShape } from './protocol.js';

/** The share of `maxMemory` for the rows of another table. A larger range is joined a piece at a time. */
const PIECE_SHARE = 1 / 8;

/** The committed blocks of a tablet, as they were when a read began. */
export interface Stored {
  readonly entries: readonly BlockEntry[];
  /** The bytes stay counted in the call's budget. */
  read(entry: BlockEntry): Uint8Array;
}

/** One join beside a tablet. */
export class TabletJoin {
  readonly #call: Call;
  readonly #stored: Stored;
  readonly #shape: JoinShape;
  readonly #how: JoinShape['how'];
  /** For each stored block, a bitmap of the rows that have had a match. */
  readonly #marks = new Map<BlockEntry, Uint8Array>();

  constructor(call: Call, stored: Stored, shape: JoinShape) {
    this.#call = call;
    this.#stored = stored;
    this.#shape = shape;
    this.#how = shape.how ?? 'inner';
  }

  /** Joins to a right side that is all here. */
  async *whole(right: readonly Uint8Array[]): Output {
    yield* this.#pass(right, (block, index) => this.#join(block, index, this.#how));
  }

  /**
   * Joins to a right side that comes in pieces. Each piece gives its matches, and marks the left rows that had one.
   * A last pass gives the rows that only the marks can decide.
   */
  async *inPieces(empty: readonly Uint8Array[], blocks: AsyncIterable<Uint8Array>): Output {
    const { maxMemory } = this.#call.budget;
    const matchPiece = (piece: Uint8Array[]): Output => this.#pass(piece, (...args) => this.#match(...args));
    let piece: Uint8Array[] = [];
    let isWhole = true;
    for await (const bytes of blocks) {
      if (piece.length > 0 && totalBytes(piece) + bytes.length > maxMemory * PIECE_SHARE) {
        yield* matchPiece(piece);
        [piece, isWhole] = [[], false];
      }
      piece.push(bytes);
    }
    if (isWhole) return yield* this.whole(piece.length > 0 ? piece : empty);
    yield* matchPiece(piece);
    if (this.#how !== 'inner') yield* this.#pass(empty, (...args) => this.#settle(...args));
  }

  async *#match(block: Table, index: JoinIndex, entry: BlockEntry): Output {
    const how = this.#how;
    if (how === 'inner' || how === 'left') yield* this.#join(block, index, 'inner');
    if (how === 'inner') return;
    let bits = this.#marks.get(entry);
    if (!bits) {
      this.#call.budget.reserve(bitmapBytes(entry.rows), 'The join');
      bits = new Uint8Array(bitmapBytes(entry.rows));
      this.#marks.set(entry, bits);
    }
    const { leftOn, nullsEqual } = this.#shape;
    const { left } = joinIndices(block, index, { on: leftOn, nullsEqual, how: 'semi', ...this.#call.limits });
    for (const row of left) bits[row >>> 3] |= 1 << (row & 7);
  }

  async *#settle(block: Table, empty: JoinIndex, entry: BlockEntry): Output {
    const { budget } = this.#call;
    const rows = scoped(budget, () =>
      marked(budget, block, this.#marks.get(entry) as Uint8Array, this.#how === 'semi'),
    );
    // Against no rows, an anti join keeps them all, and a left join pads them.
    if (rows) yield* this.#join(rows, empty, this.#how === 'left' ? 'left' : 'anti');
  }

  /** Indexes `right`, and visits each stored block with it. */
  async *#pass(
    right: readonly Uint8Array[],
    visit: (block: Table, index: JoinIndex, entry: BlockEntry) => Output,
  ): Output {
    const { budget } = this.#call;
    const { entries, read } = this.#stored;
    const size = totalBytes(right);
    budget.reserve(size, 'The right side');
    const index = scoped(budget, () => {
      const tables = right.map((bytes) => decodeBlock(budget, bytes));
      const built = new JoinIndex(tables, { on: this.#shape.rightOn, ...this.#call.limits });
      budget.reserve(built.byteLength, 'The right side');
      return built;
    });
    try {
      budget.reserve(index.byteLength + size, 'The right side');
      for (const entry of entries) {
        const block = scoped(budget, () => decodeBlock(budget, read(entry)));
        budget.reserve(entry.size);
        yield* visit(block, index, entry);
        budget.release(entry.size);
        budget.check(entry.rows);
        yield undefined;
      }
      budget.release(index.byteLength + 2 * size);
    } finally {
      index.dispose();
    }
  }

  async *#join(left: TableLike, index: JoinIndex, how: JoinShape['how']): Output {
    const call = this.#call;
    const onStats = ({ peakMemory }: JoinStats): void => call.count({ peakMemory: call.budget.held + peakMemory });
    for await (const batch of joinStream([left], index, { ...this.#shape, how, onStats, ...call.limits })) {
      if (batch.numRows === 0) continue;
      const blocks = scoped(call.budget, () => encodeBlocks(call.budget, [makeTable(batch.schema, [batch])]));
      for (const { bytes } of blocks) yield bytes;
    }
  }
}

/** The rows of `block` whose bit is `wanted`, if there are any. */
function marked(budget: Budget, block: Table, bits: Uint8Array, wanted: boolean): Table | undefined {
  const flags = new Data(new Bool(), 0, block.numRows, 0, [undefined, bits, new Uint8Array(0)]);
  const { space } = RangeRouter.of([new Bool()], [[true]]);
  const column = new Chunked(new Field('matched', flags.type), [flags]);
  const parts = new Context(budget).run((scope) => new Scatter(scope, block).split(space, [column]));
  return parts.find(([range]) => range === Number(wanted))?.[1];
}
