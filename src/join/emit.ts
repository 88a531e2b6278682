// Gathers the output of one pairing, a batch at a time.
import type { Data } from 'apache-arrow/data';
import type { RecordBatch } from 'apache-arrow/recordbatch';
import { makeBatch } from '../arrow/batches.js';
import type { Chunked } from '../arrow/chunked.js';
import { gatherSome, type Pick } from '../arrow/gather.js';
import { canLoadGrouped, loadGrouped } from '../arrow/groups.js';
import { load } from '../arrow/load.js';
import { Resident, type Shape } from '../arrow/resident.js';
import { share } from '../arrow/share.js';
import { store } from '../arrow/store.js';
import { mayBeNull } from '../keys/layout.js';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import type { Output } from './output.js';
import { type Counted, countOutput, type Pairing, type Pairs, type Span, spansOf } from './pairs.js';

/** The most rows in an output batch: one column of it, its source and its indices fit the L2 cache together. */
const BATCH_ROWS = 2 ** 15;
/** Wide rows make shorter batches: of about this many bytes, or of this share of a small `maxMemory`. */
const BATCH_BYTES = 2 ** 24;
const MEMORY_SHARE = 1 / 8;

/** Where a column's values come from: windows of the driving side, or the whole of the other. */
type Feed = { readonly shape: Shape } & ({ readonly source: Chunked } | { readonly resident: Resident });

/** A batch with no rows, so that a schema arrives. */
export function emptyBatch(scope: Scope, { schema, columns }: Output): RecordBatch {
  return makeBatch(
    schema,
    0,
    columns.map(({ shape }) => store(scope, new Resident(shape))),
  );
}

/** Whether the right's columns can all be laid out group by group, which spares the gather its random reads. */
export function canGroupRight(scope: Scope, { columns }: Output): boolean {
  return columns.every(
    ({ side, shape, column }) => side === 'left' || (canLoadGrouped(shape) && !mayBeNull(column.source(scope))),
  );
}

export class Emitter {
  readonly counted: Counted;
  readonly #output: Output;
  readonly #batchRows: number;
  readonly #feeds: Feed[] = [];

  private constructor(output: Output, counted: Counted, batchRows: number) {
    this.counted = counted;
    this.#output = output;
    this.#batchRows = batchRows;
  }

  /** Counts a pairing's output. Nothing is gathered yet. */
  static *count(scope: Scope, output: Output, pairing: Pairing): Work<Emitter> {
    const rowBytes = output.columns.reduce((total, { column }) => total + column.rowBytes, 8);
    const bytes = Math.min(BATCH_BYTES, scope.budget.maxMemory * MEMORY_SHARE);
    const batchRows = Math.max(1, Math.min(BATCH_ROWS, Math.floor(bytes / rowBytes)));
    return new Emitter(output, yield* countOutput(pairing, batchRows), batchRows);
  }

  /** The bytes that the output takes at the very least: the fixed widths of the columns that cannot be shared. */
  get leastBytes(): number {
    const { side, total, groups } = this.counted;
    const copied = this.#output.columns.filter((column) => column.side !== side || (groups?.largest ?? 1) > 1);
    const widthOf = ({ layout, width }: Shape): number => (layout === 'fixed' ? width : Number(layout === 'bytes') * 4);
    return total * copied.reduce((bytes, { shape }) => bytes + widthOf(shape), 0);
  }

  /** Loads the other side's columns, and gives the spans to gather. */
  *open(scope: Scope): Work<Iterable<Span>> {
    const { side, keep, total, groups } = this.counted;
    if (total === 0) return [];
    for (const { shape, side: own, column, fallback } of this.#output.columns) {
      const driver = own === side ? column : keep === 'misses' ? fallback : undefined;
      if (driver) this.#feeds.push({ shape, source: driver.source(scope) });
      else if (groups?.places)
        this.#feeds.push({ shape, resident: yield* loadGrouped(scope, shape, column.source(scope), groups.places) });
      else this.#feeds.push({ shape, resident: keep === 'misses' ? new Resident(shape) : yield* column.resident() });
    }
    return spansOf(scope, this.counted, this.#batchRows);
  }

  /** The batch of a span's pairs from number `from` on. It has all that are left, unless they are too large for one. */
  *batch(scope: Scope, span: Span, { own, other }: Pairs, from: number): Work<RecordBatch> {
    const picks: Pick[] = [];
    for (const feed of this.#feeds) {
      if ('resident' in feed) picks.push({ column: feed.resident, indices: other });
      else if (own)
        picks.push({ column: (inner) => load(inner, feed.shape, feed.source, span.start, span.end), indices: own });
    }
    const { rows, columns: gathered } = yield* gatherSome(scope, picks, from, span.pairs);
    const columns: Data[] = [];
    let next = 0;
    for (const feed of this.#feeds) {
      const start = span.start + from;
      columns.push(
        'source' in feed && !own ? yield* share(scope, feed.shape, feed.source, start, start + rows) : gathered[next++],
      );
    }
    return makeBatch(this.#output.schema, rows, columns);
  }
}
