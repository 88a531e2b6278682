import { Type } from 'apache-arrow/enum';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { hasNulls } from './arrow/append.js';
import { Chunked } from './arrow/chunked.js';
import { load } from './arrow/load.js';
import { areFew, loadRows } from './arrow/load-rows.js';
import { type Resident, residentBytes, type Shape } from './resident.js';
import { shapeOf } from './shape.js';
import type { Indices } from './take.js';

/** About the bytes of a null: those of a decimal. */
const NULL_BYTES = 16;

/**
 * What has been worked out from a column's type and dictionary. The batches of a stream that share a dictionary share
 * one cache, so that each entry is copied, hashed or tested once.
 */
export class ColumnCache {
  /** Owns whatever is cached. */
  readonly home: Scope;
  shape: Shape | undefined;
  #values: Map<object, unknown> | undefined;

  constructor(home: Scope, shape?: Shape) {
    this.home = home;
    this.shape = shape;
  }

  /** What `make` gives, which is kept under `key`. */
  *remember<T>(key: object, make: (home: Scope) => Work<T>): Work<T> {
    this.#values ??= new Map();
    if (!this.#values.has(key)) this.#values.set(key, yield* make(this.home));
    return this.#values.get(key) as T;
  }
}

/** Whether a column can have a null, in its rows or in its dictionaries. */
function hasNullValues({ name, chunks }: Chunked): boolean {
  return chunks.some((data) =>
    [data, ...(data.dictionary?.data ?? [])].some((part) => part.typeId === Type.Null || hasNulls(name, part)),
  );
}

/** Values that are not gathered until something reads them. */
export interface Deferred {
  readonly length: number;
  readonly bytes: number;
  readonly mayBeNull: boolean;
  load(scope: Scope): Work<Resident>;
  loadRows(scope: Scope, indices: Indices): Work<Resident>;
}

/** All the values of a column: in the caller's buffers, in the arena, or both. Frames pick their rows from these. */
export class BaseColumn {
  readonly length: number;
  readonly cache: ColumnCache;
  /** The values outside the arena, if they came from there. */
  readonly chunked: Chunked | undefined;
  /** Owns the copy in the arena. */
  readonly #home: Scope;
  readonly #deferred: Deferred | undefined;
  #resident: Resident | undefined;
  #mayBeNull: boolean | undefined;
  #bytes: number | undefined;
  #singleRows = 0;

  /** Deferred values need a `cache` that has their shape. */
  constructor(home: Scope, values: Chunked | Resident | Deferred, cache?: ColumnCache) {
    this.#home = home;
    this.length = values.length;
    if (values instanceof Chunked) this.chunked = values;
    else if ('load' in values) {
      this.#deferred = values;
      this.#mayBeNull = values.mayBeNull;
    } else this.#resident = values;
    this.cache = cache ?? new ColumnCache(home, this.#resident?.shape);
  }

  /** About how many bytes a row has. A column with no rows can still be padded with nulls. */
  get rowBytes(): number {
    this.#bytes ??=
      this.chunked?.bytes() ?? this.#deferred?.bytes ?? residentBytes(this.#home, this.#resident as Resident);
    return this.length > 0 ? this.#bytes / this.length : NULL_BYTES;
  }

  /** The copy in the arena, if there is one yet. */
  get loaded(): Resident | undefined {
    return this.#resident;
  }

  get mayBeNull(): boolean {
    if (this.chunked) this.#mayBeNull ??= hasNullValues(this.chunked);
    if (this.#mayBeNull !== undefined) return this.#mayBeNull;
    const { validity, shape } = this.#resident as Resident;
    return validity !== 0 || shape.layout === 'null' || Boolean(shape.dictionary?.values.nullCount);
  }

  *shape(): Work<Shape> {
    this.cache.shape ??= yield* shapeOf(this.cache.home, this.chunked as Chunked);
    return this.cache.shape;
  }

  /** The whole column in the arena. It is copied in on the first call. */
  *resident(): Work<Resident> {
    this.#resident ??= yield* this.#deferred?.load(this.#home) ??
      load(this.#home, yield* this.shape(), this.chunked as Chunked);
    return this.#resident;
  }

  /** Whether `rows` more are so few, with those read before, that they are quicker to load one by one. */
  isSparse(rows: number): boolean {
    return !this.#resident && areFew(this.chunked, this.#singleRows + rows, this.length);
  }

  /** Copies into the arena only the rows at `indices`, which are counted from `start` if they are within a window. */
  *loadRows(scope: Scope, indices: Indices, start?: number): Work<Resident> {
    if (start === undefined) this.#singleRows += indices.rows;
    return yield* this.#deferred?.loadRows(scope, indices) ??
      loadRows(scope, yield* this.shape(), this.chunked as Chunked, indices, start ?? 0);
  }
}
