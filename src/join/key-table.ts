// The direct and hash strategies: one table of the whole build side, probed a chunk at a time.
import { confirm, keepOriginals } from '../keys/confirm.js';
import type { KeyReader, Original } from '../keys/encode.js';
import type { KeyLayout } from '../keys/layout.js';
import { chunkBounds } from '../keys/side.js';
import { at, type Ptr, type Scope } from '../wasm/scope.js';
import { allocFilled, forEach, task, type Work } from '../wasm/work.js';
import { createTable } from './hash-table.js';
import type { Tracker } from './tracker.js';

/** The build side, numbered. A row's id is the first row that has its key, or -1 if it can match nothing. */
export interface Numbered {
  readonly ids: Ptr;
  /** Whether no key is repeated, so that each id is its own row. */
  readonly unique: boolean;
  /** Whether two different keys had one hash. The ids are then wrong, and the build needs another seed. */
  readonly collided: boolean;
}

export interface KeyTable extends Numbered {
  readonly layout: KeyLayout;
  readonly table: Ptr;
  /** The ordinals of a direct table, or 0 for a hash table. */
  readonly span: number;
  readonly originals: readonly Original[];
}

/** Builds a direct table if `direct`, which needs ordinals, and a hash table otherwise. */
export function* buildTable(scope: Scope, reader: KeyReader, direct: boolean, tracker: Tracker): Work<KeyTable> {
  const { side, layout } = reader;
  const { kernels } = scope;
  const span = (direct && layout.ordinal?.span) || 0;
  const ids = scope.alloc(side.rows * 4);
  const capacity = Math.min(side.rows, layout.ordinal?.span ?? Infinity);
  const table = yield* span ? allocFilled(scope, (span + 1) * 4, 0xff) : createTable(scope, layout, capacity);
  const originals = yield* keepOriginals(scope, reader);
  let [repeats, refuted] = [0, 0];
  const scratch = scope.child();
  for (let chunk = 0; chunk < side.chunks; chunk++) {
    const [start, rows] = chunkBounds(side, chunk);
    const read = yield* reader.keys(scratch, chunk);
    const own = at(ids, start);
    kernels.fillSequence(own, rows, start, 1);
    if (read.live) kernels.maskIndices(own, rows, read.live);
    if (span) repeats += yield task('insertDirect', table, read.keys, rows, own);
    else {
      yield task('insertKeys', table, read.keys, rows, own);
      repeats = kernels.tableRepeats(table);
    }
    if (repeats > 0) refuted += yield* confirm(read, own, originals);
    scratch.close();
    tracker.advance(rows);
    yield rows;
  }
  tracker.lap('build');
  return { layout, table, span, originals, ids, unique: repeats === 0, collided: refuted > 0 };
}

/** Writes each probe row's id at `ids`. */
export function* probeTable(scope: Scope, built: KeyTable, reader: KeyReader, ids: Ptr, tracker: Tracker): Work<void> {
  const { table, span, originals } = built;
  yield* forEach(scope, reader.side.chunks, function* (scratch, chunk) {
    const [start, rows] = chunkBounds(reader.side, chunk);
    const read = yield* reader.keys(scratch, chunk);
    const own = at(ids, start);
    yield span
      ? task('findDirect', table, span, read.keys, rows, own)
      : task('findKeys', table, read.keys, rows, own, 4);
    if (read.live) scope.kernels.maskIndices(own, rows, read.live);
    if (originals.length > 0) yield* confirm(read, own, originals);
    tracker.advance(rows);
    yield rows;
  });
  tracker.lap('probe');
}
