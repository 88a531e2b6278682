// Which columns a join gives, under what names and types.
import { Type } from 'apache-arrow/enum';
import { Field, Schema } from 'apache-arrow/schema';
import { Int32 } from 'apache-arrow/type';
import { castColumn } from '../arrow/cast.js';
import { Chunked } from '../arrow/chunked.js';
import type { Shape } from '../arrow/resident.js';
import { shapeOf } from '../arrow/shape.js';
import { findColumn } from '../arrow/source.js';
import { type AnyType, dictionaryType, valueType } from '../arrow/types.js';
import { commonType } from '../arrow/widen.js';
import { fail, show } from '../errors.js';
import type { Scope } from '../wasm/scope.js';
import type { Work } from '../wasm/work.js';
import { type Input, InputColumn } from './input.js';
import { filtersLeft, type JoinOptions, keepsRight } from './options.js';

/** A column of the output, by name, before any data is read. */
export interface Choice {
  readonly name: string;
  readonly side: 'left' | 'right';
  readonly column: InputColumn;
  /** For a left key in a right or full join, the right key that stands in where there is no left row. */
  readonly fallback?: InputColumn;
}

export interface OutputColumn extends Choice {
  readonly shape: Shape;
}

export interface Output {
  readonly schema: Schema;
  readonly columns: readonly OutputColumn[];
}

/** Names the output's columns: the left's, then the right's, narrowed to `columns`. */
export function chooseColumns(left: Input, right: Input, options: JoinOptions): Choice[] {
  const { coalesce = true, suffix = '_right', columns } = options;
  const choices: Choice[] = left.columns.map((column) => ({
    name: column.name,
    side: 'left',
    column,
    fallback: coalesce && keepsRight(options) ? right.keys[left.keys.indexOf(column)] : undefined,
  }));
  const kept = filtersLeft(options) ? [] : right.columns.filter((column) => !(coalesce && right.keys.includes(column)));
  const taken = new Set(choices.map(({ name }) => name));
  const own = new Set(kept.map(({ name }) => name));
  for (const column of kept) {
    const name = taken.has(column.name) ? column.name + suffix : column.name;
    if (taken.has(name) || (name !== column.name && own.has(name))) {
      fail(
        'INVALID_ARGUMENT',
        `The right's column ${show(column.name)} would become ${show(name)}, which is taken too. Choose another suffix.`,
      );
    }
    taken.add(name);
    choices.push({ name, side: 'right', column });
  }
  if (!columns) return choices;
  if (new Set(columns).size < columns.length) {
    fail('INVALID_ARGUMENT', `"columns" names ${show(columns.find((name, i) => columns.indexOf(name) < i))} twice.`);
  }
  return columns.map((name) => findColumn(choices, name, 'the output'));
}

/**
 * Casts a left key and its fallback to one type. In a table they share one dictionary. In a stream, no batch has rows
 * of both, so the right's is read only at the end, when there are no left rows; and indices must fit any dictionary.
 */
function* coalesceKey(scope: Scope, choice: Choice, fallback: InputColumn, streamed: boolean): Work<OutputColumn> {
  const [a, b] = [choice.column.field, fallback.field];
  let type =
    commonType(a.type, b.type) ??
    fail(
      'TYPE_MISMATCH',
      `No type holds both ${show(a.name)} (${a.type}) and ${show(b.name)} (${b.type}). Pass coalesce: false to keep both.`,
    );
  if (streamed && type.typeId === Type.Dictionary)
    type = dictionaryType(valueType(type), new Int32(), (type as AnyType).id);
  const left = yield* castColumn(scope, choice.column.source(scope), type);
  const right = yield* castColumn(
    scope,
    streamed && left.length > 0 ? new Chunked(b, []) : fallback.source(scope),
    type,
  );
  const shape = yield* shapeOf(scope, new Chunked(left.field, [...left.chunks, ...right.chunks]));
  return {
    ...choice,
    shape,
    column: new InputColumn(scope, left, shape),
    fallback: new InputColumn(scope, right, shape),
  };
}

/** Settles the types of the chosen columns. */
export function* describeOutput(
  scope: Scope,
  choices: readonly Choice[],
  left: Input,
  options: JoinOptions,
  streamed = false,
): Work<Output> {
  const padded = { left: keepsRight(options), right: options.how === 'left' || options.how === 'full' };
  const columns: OutputColumn[] = [];
  for (const choice of choices) {
    const { name, side, column, fallback } = choice;
    columns.push(
      fallback
        ? yield* coalesceKey(scope, choice, fallback, streamed)
        : { name, side, column, shape: yield* column.shape() },
    );
  }
  const fields = columns.map(({ name, side, shape, column: { field }, fallback }) => {
    const nullable =
      field.nullable || (fallback ? fallback.field.nullable : padded[side]) || shape.type.typeId === Type.Null;
    return new Field(name, shape.type, nullable, new Map(field.metadata));
  });
  return { schema: new Schema(fields, new Map(left.metadata)), columns };
}
