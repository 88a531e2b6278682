// Turns a join's matches into frames, a span at a time. No value is gathered here.

import { Frame } from '../../column/frame.js';
import { FrameColumn } from '../../column/frame-column.js';
import { batchRowsOf } from '../../column/gather.js';
import { canLoadGrouped, loadGrouped } from '../../column/group-rows.js';
import type { Shape } from '../../column/resident.js';
import { Resident } from '../../column/resident.js';
import type { Indices } from '../../column/take.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { Matches, Span } from '../match/matches.js';
import type { Output } from './columns.js';

/** How many rows of this output make a batch. */
export function outputBatchRows(scope: Scope, { columns }: Output): number {
  return batchRowsOf(
    scope,
    columns.map(({ column }) => column),
  );
}

/** Whether the right's columns can all be laid out run by run, which spares the gather its random reads. */
export function canGroupRight({ columns }: Output): boolean {
  return columns.every(
    ({ side, column }) => side !== 'right' || (canLoadGrouped(column.base.cache.shape as Shape) && !column.mayBeNull),
  );
}

/** The output of one set of matches. */
export class JoinedFrames {
  readonly #output: Output;
  readonly #matches: Matches;
  /** The columns that come from the driving side, and from the other, in the output's order. */
  readonly #driving: Frame;
  readonly #other: Frame;
  /** For each output column, which of the two it is in. */
  readonly #sources: readonly ('driving' | 'other' | 'indicator')[];

  private constructor(
    output: Output,
    matches: Matches,
    driving: FrameColumn[],
    other: FrameColumn[],
    sources: ('driving' | 'other' | 'indicator')[],
  ) {
    this.#output = output;
    this.#matches = matches;
    this.#driving = new Frame(driving, 0);
    this.#other = new Frame(other, 0);
    this.#sources = sources;
  }

  static *open(scope: Scope, output: Output, matches: Matches): Work<JoinedFrames> {
    const driving: FrameColumn[] = [];
    const other: FrameColumn[] = [];
    const sources: ('driving' | 'other' | 'indicator')[] = [];
    const misses = matches.keep === 'misses';
    for (const { side, column, fallback } of output.columns) {
      const driver = side === matches.side ? column : misses ? fallback : undefined;
      sources.push(side === 'indicator' ? side : driver ? 'driving' : 'other');
      if (driver) driving.push(driver);
      else if (side === 'indicator') continue;
      else if (misses)
        other.push(FrameColumn.ofResident(scope, column.field, new Resident(yield* column.base.shape())));
      else other.push(matches.places ? yield* loadGrouped(scope, column, matches.places) : column);
    }
    return new JoinedFrames(output, matches, driving, other, sources);
  }

  /** Copies the other side into the arena, for a caller that will read every column of every span. */
  *preload(): Work<void> {
    for (const { base } of this.#other.columns) if (!base.isSparse(this.#matches.total)) yield* base.resident();
  }

  /** The frame of one span. Its row numbers live in `scope`. */
  *frame(scope: Scope, span: Span): Work<Frame> {
    const { own, other } = yield* this.#matches.pairs(scope, span);
    const window = this.#driving.slice(span.start, span.end);
    const driving = (own ? yield* window.take(scope, own) : window).columns;
    const others = (yield* this.#other.take(scope, other)).columns;
    const { schema, columns: choices } = this.#output;
    let [nextDriving, nextOther] = [0, 0];
    const columns = this.#sources.map((source, i) => {
      if (source === 'indicator') return this.#indicator(scope, choices[i].column, other);
      return (source === 'driving' ? driving[nextDriving++] : others[nextOther++]).withField(schema.fields[i]);
    });
    return new Frame(columns, span.pairs, schema.metadata);
  }

  #indicator(scope: Scope, { field, base }: FrameColumn, { ptr: other, rows }: Indices): FrameColumn {
    const ptr = scope.alloc(rows * 4);
    if (this.#matches.side === 'right' && this.#matches.keep === 'misses') scope.kernels.fillSequence(ptr, rows, 2, 0);
    else scope.kernels.flagMisses(other, rows, ptr);
    return new FrameColumn(field, base, undefined, { ptr, rows, padded: false });
  }
}
