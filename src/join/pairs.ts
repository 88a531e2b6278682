// From ids to the pairs of rows that make up the output, a span at a time. assembly/pairs.ts has the kernels.
import type { Groups } from '../arrow/groups.js';
import type { Indices } from '../arrow/take.js';
import { at, type Ptr, type Scope } from '../wasm/scope.js';
import { allocFilled, task, type Work } from '../wasm/work.js';

/** The ids handled between two checks of the limits. */
const STEP_ROWS = 2 ** 16;
/** Sparse windows merge into one span, up to this many, so that few matches don't make many tiny batches. */
const MERGED_WINDOWS = 8;

/** One side's rows in order, and how each finds its partners on the other. */
export interface Pairing {
  /** The side that drives. */
  readonly side: 'left' | 'right';
  readonly ids: Ptr;
  readonly rows: number;
  /** Which driving rows give output: those with a partner, those without, or all. */
  readonly keep: 'hits' | 'misses' | 'all';
  /** The other side's rows by id. Without them, an id is the other side's row. */
  readonly groups?: Groups;
}

/** The pairs of one output batch: those of driving rows [start, end), less the first `skip`, up to `pairs`. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly skip: number;
  readonly pairs: number;
}

export interface Pairs {
  /** Driving rows, counted from the span's start. Undefined where each is there exactly once, in order. */
  readonly own?: Indices;
  /** The other side's rows, or their places if the groups have those. */
  readonly other: Indices;
}

/** A pairing's output, counted in windows of driving rows. */
export interface Counted extends Pairing {
  readonly windowRows: number;
  readonly counts: readonly number[];
  readonly total: number;
}

export function* countOutput({ side, ids, rows, keep, groups }: Pairing, windowRows: number): Work<Counted> {
  const counts: number[] = [];
  let total = 0;
  for (let start = 0; start < rows; start += windowRows) {
    const size = Math.min(windowRows, rows - start);
    let count = size;
    if (groups) count = yield task('countPairs', at(ids, start), size, groups.bounds, Number(keep === 'all'));
    else if (keep !== 'all') {
      const misses = yield task('countMisses', at(ids, start), size);
      count = keep === 'misses' ? misses : size - misses;
    }
    counts.push(count);
    total += count;
  }
  return { side, ids, rows, keep, groups, windowRows, counts, total };
}

/** Cuts a window whose pairs overflow a batch. Each cut is where the probe resumes. */
function* cutWindow(
  scope: Scope,
  { ids, groups, keep }: Counted,
  window: Span,
  batchRows: number,
): Generator<Span, void> {
  const { bounds } = groups as Groups;
  const skipped = scope.alloc(4);
  let { start, skip } = window;
  for (let rest = window.pairs; rest > 0; rest -= batchRows) {
    const pairs = Math.min(rest, batchRows);
    const next =
      start +
      scope.kernels.seekPair(at(ids, start), window.end - start, bounds, Number(keep === 'all'), skip + pairs, skipped);
    const nextSkip = scope.word(skipped);
    yield { start, end: next + Number(nextSkip > 0), skip, pairs };
    [start, skip] = [next, nextSkip];
  }
}

/** The spans of the output, in order, each of at most `batchRows` pairs, which is at least a window. */
export function* spansOf(scope: Scope, counted: Counted, batchRows: number): Generator<Span, void> {
  const { counts, windowRows, rows } = counted;
  for (let first = 0, next = 1; first < counts.length; first = next++) {
    let pairs = counts[first];
    if (pairs === 0) continue;
    while (next < counts.length && next - first < MERGED_WINDOWS && pairs + counts[next] <= batchRows)
      pairs += counts[next++];
    const span = { start: first * windowRows, end: Math.min(rows, next * windowRows), skip: 0, pairs };
    if (pairs > batchRows) yield* cutWindow(scope, counted, span, batchRows);
    else yield span;
  }
}

export function* pairsOf(
  scope: Scope,
  { ids: all, keep, groups }: Pairing,
  { start, end, skip, pairs }: Span,
): Work<Pairs> {
  const ids = at(all, start);
  const whole = pairs === end - start && (groups?.largest ?? 1) <= 1;
  const padded = keep !== 'hits';
  if (whole && !groups) return { other: { ptr: ids, rows: pairs, padded } };
  const [own, other] = [scope.alloc(pairs * 4), scope.alloc(pairs * 4)];
  yield groups
    ? task('expandPairs', ids, end - start, groups.bounds, groups.rows, Number(keep === 'all'), skip, pairs, own, other)
    : task('selectRows', ids, end - start, keep === 'hits', scope.alloc(256), own, other);
  return {
    own: whole ? undefined : { ptr: own, rows: pairs, padded: false },
    other: { ptr: other, rows: pairs, padded },
  };
}

/** A mark for each of `count` ids, all clear. */
export function* createMarks(scope: Scope, count: number): Work<Ptr> {
  return (yield* allocFilled(scope, count + 1, 0)) + 1;
}

export function* markIds(ids: Ptr, rows: number, marks: Ptr): Work<void> {
  for (let row = 0; row < rows; row += STEP_ROWS)
    yield task('markIds', at(ids, row), Math.min(STEP_ROWS, rows - row), marks);
}

/** A copy of `ids` in which those that are not marked are misses. */
export function* keepMarked(scope: Scope, ids: Ptr, rows: number, marks: Ptr): Work<Ptr> {
  const out = scope.alloc(rows * 4);
  for (let row = 0; row < rows; row += STEP_ROWS) {
    yield task('keepMarked', at(ids, row), Math.min(STEP_ROWS, rows - row), marks, at(out, row));
  }
  return out;
}
