import { entriesOf } from '../arrow/cast.js';
import type { Chunked } from '../arrow/chunked.js';
import { load } from '../arrow/load.js';
import type { Resident, Shape } from '../arrow/resident.js';
import { shapeOf } from '../arrow/shape.js';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';

/** The most rows in a chunk of keys. With its ids and scratch it stays in the L2 cache. */
const CHUNK_ROWS = 2 ** 15;
/** Long keys make shorter chunks. */
const CHUNK_BYTES = 2 ** 19;
const LEAST_CHUNK_ROWS = 64;

/** One key column, ready to be read a chunk at a time. */
export interface KeyColumn {
  readonly source: Chunked;
  readonly shape: Shape;
  /** Its dictionary's entries, if it has one. */
  readonly entries?: Resident;
}

/** The key columns of one side of a join. */
export interface KeySide {
  readonly columns: readonly KeyColumn[];
  readonly rows: number;
  /** A power of two. */
  readonly chunkRows: number;
  readonly chunks: number;
}

export function* openSide(scope: Scope, sources: readonly Chunked[]): Work<KeySide> {
  const columns: KeyColumn[] = [];
  for (const source of sources) {
    const shape = yield* shapeOf(scope, source);
    const values = shape.dictionary && entriesOf(source, shape.dictionary.values);
    columns.push({ source, shape, entries: values && (yield* load(scope, yield* shapeOf(scope, values), values)) });
  }
  const rows = sources[0].length;
  const rowBytes = sources.reduce((total, source) => total + source.bytes(), 0) / Math.max(rows, 1);
  let chunkRows = CHUNK_ROWS;
  while (chunkRows > LEAST_CHUNK_ROWS && chunkRows * rowBytes > CHUNK_BYTES) chunkRows /= 2;
  return { columns, rows, chunkRows, chunks: Math.ceil(rows / chunkRows) };
}

/** The first row of a chunk, and how many it has. */
export function chunkBounds({ rows, chunkRows }: KeySide, chunk: number): [start: number, rows: number] {
  return [chunk * chunkRows, Math.min(chunkRows, rows - chunk * chunkRows)];
}

/** Copies one chunk of a key column into the arena. */
export function loadChunk(scope: Scope, side: KeySide, { shape, source }: KeyColumn, chunk: number): Work<Resident> {
  const [start, rows] = chunkBounds(side, chunk);
  return load(scope, shape, source, start, start + rows);
}
