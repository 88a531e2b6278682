import { Field } from 'apache-arrow/schema';
import { type DataType, Null } from 'apache-arrow/type';
import { Chunked } from '../arrow/chunked.js';
import { load } from '../arrow/load.js';
import type { Resident, Shape } from '../arrow/resident.js';
import { shapeOf } from '../arrow/shape.js';
import { findColumn, type Source } from '../arrow/source.js';
import { store } from '../arrow/store.js';
import { familyOf } from '../arrow/types.js';
import { comparable } from '../arrow/widen.js';
import { fail, show } from '../errors.js';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';

/** One column of a join's input. Its shape and its resident copy are made when first wanted, and then kept. */
export class InputColumn {
  readonly field: Field;
  /** About how many bytes a row has. */
  readonly rowBytes: number;
  readonly #home: Scope;
  #source: Chunked | undefined;
  #shape: Shape | undefined;
  #resident: Resident | undefined;

  /** The resident copy lives in `home`. */
  constructor(home: Scope, source: Chunked, shape?: Shape) {
    this.field = source.field;
    this.rowBytes = source.bytes() / Math.max(source.length, 1);
    this.#home = home;
    this.#source = source;
    this.#shape = shape;
  }

  get name(): string {
    return this.field.name;
  }

  *shape(): Work<Shape> {
    this.#shape ??= yield* shapeOf(this.#home, this.#source as Chunked);
    return this.#shape;
  }

  *resident(): Work<Resident> {
    this.#resident ??= yield* load(this.#home, yield* this.shape(), this.#source as Chunked);
    return this.#resident;
  }

  /** Makes the resident copy, and lets go of the caller's buffers. */
  *detach(): Work<void> {
    yield* this.resident();
    this.#source = undefined;
  }

  /** The column outside the arena. After {@link detach}, that is a copy charged to `scope`. */
  source(scope: Scope): Chunked {
    return this.#source ?? new Chunked(this.field, [store(scope, this.#resident as Resident)]);
  }
}

/** One side of a join. */
export interface Input {
  readonly columns: readonly InputColumn[];
  readonly keys: readonly InputColumn[];
  readonly numRows: number;
  readonly metadata?: Map<string, string>;
}

/** Finds a source's key columns. `what` names it, as in "the left table". */
export function openInput(
  scope: Scope,
  source: Source,
  keyNames: readonly string[],
  what: string,
  knownShape?: (column: Chunked) => Shape | undefined,
): Input {
  const all = source.shapeless
    ? [...new Set(keyNames)].map((name) => new Chunked(new Field(name, new Null(), true), []))
    : source.columns;
  const columns = all.map((column) => new InputColumn(scope, column, knownShape?.(column)));
  const keys = keyNames.map((name) => findColumn(columns, name, what));
  for (const { field } of keys) {
    if (!familyOf(field.type)) {
      fail(
        'TYPE_MISMATCH',
        `${show(field.name)} (${field.type}) in ${what} cannot be a key: join on columns of single values.`,
      );
    }
  }
  return { columns, keys, numRows: source.numRows, metadata: source.metadata };
}

export function keySources(scope: Scope, { keys }: Input): Chunked[] {
  return keys.map((key) => key.source(scope));
}

function mendFor(left: DataType, right: DataType): string {
  const [a, b] = [familyOf(left), familyOf(right)];
  if (a === 'instant' && b === a) return 'give both a time zone, or neither';
  if (a === b) return 'cast one side so that both are floats or both are decimals';
  const plural = (family: string | undefined): string =>
    family === 'text' || family === 'bytes' ? family : `${family}s`;
  return `cast one side so that both are ${plural(a)} or both are ${plural(b)}`;
}

/** Refuses keys that cannot be compared. */
export function checkKeyTypes(left: Input, right: Input): void {
  left.keys.forEach(({ field: a }, i) => {
    const { field: b } = right.keys[i];
    if (!comparable(a.type, b.type)) {
      fail(
        'TYPE_MISMATCH',
        `Cannot join ${show(a.name)} (${a.type}) with ${show(b.name)} (${b.type}): ${mendFor(a.type, b.type)}.`,
      );
    }
  });
}
