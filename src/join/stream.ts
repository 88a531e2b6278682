import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Schema } from 'apache-arrow/schema';
import { isArrow, type TableLike } from '../arrow/input.js';
import type { Source } from '../arrow/source.js';
import { fail } from '../errors.js';
import { checkIterable, pull } from '../pull.js';
import type { Ptr, Scope } from '../wasm/scope.js';
import { Pacer, type Work } from '../wasm/work.js';
import { BuiltSide } from './built-side.js';
import { JoinCall } from './call.js';
import { Emitter, emptyBatch } from './emit.js';
import { checkKeyTypes, type Input, openInput } from './input.js';
import type { JoinIndex } from './join-index.js';
import { JOIN_RULES, type JoinOptions } from './options.js';
import { chooseColumns, describeOutput, type Output } from './output.js';
import { type Pairing, pairsOf } from './pairs.js';
import { changed, piecesOf, StreamSchema } from './stream-input.js';
import { mustBeUnique } from './validate.js';

/** Gives a stream's left side, once the right is built in `scope`. */
export type OpenLeft = (scope: Scope, right: Input) => Iterable<TableLike> | AsyncIterable<TableLike>;

/** The state of one streamed join: the built right side, and what the left's batches have settled so far. */
class StreamJoin {
  readonly #call: JoinCall;
  readonly #scope: Scope;
  readonly #pacer = new Pacer();
  readonly #left = new StreamSchema();
  #schema: Schema | undefined;
  #leftRows = 0;
  #outputRows = 0;

  constructor(call: JoinCall, scope: Scope) {
    this.#call = call;
    this.#scope = scope;
  }

  async *batches(openLeft: OpenLeft): AsyncGenerator<RecordBatch, void> {
    const [call, scope] = [this.#call, this.#scope];
    const { options, tracker, budget } = call;
    const built =
      call.built ?? (await this.#run(BuiltSide.build(scope, await this.#run(call.readRight(scope)), options, tracker)));
    const marks = await this.#run(built.begin(scope, options, tracker));
    for await (const item of pull(openLeft(scope, built.input), budget)) {
      for (const piece of piecesOf(item, budget.maxMemory)) yield* this.#join(built, marks, piece);
    }
    const inner = scope.child();
    const [, output] = await this.#run(this.#describe(inner, this.#left.empty, built.input));
    if (marks) yield* this.#emit(inner, output, await this.#run(built.unmatched(inner, marks)));
    if (this.#outputRows === 0) yield emptyBatch(inner, output);
    tracker.lap();
    call.report(scope, this.#leftRows, built.input.numRows, this.#outputRows);
  }

  #run<T>(work: Work<T>): Promise<T> {
    return this.#pacer.run(this.#scope, work);
  }

  async *#join(built: BuiltSide, marks: Ptr, piece: TableLike): AsyncGenerator<RecordBatch, void> {
    const { options, tracker } = this.#call;
    const scope = this.#scope.child();
    const source = await this.#run(this.#left.read(scope, piece));
    if (!source.shapeless) {
      const [left, output] = await this.#run(this.#describe(scope, source, built.input));
      this.#leftRows += left.numRows;
      tracker.lap();
      yield* this.#emit(scope, output, await this.#run(built.probe(scope, left, marks, options, tracker)));
    }
    scope.close();
  }

  *#describe(scope: Scope, source: Source, right: Input): Work<[Input, Output]> {
    const { options, names } = this.#call;
    const left = openInput(scope, source, names.left, 'the left stream', (column) => this.#left.knownShape(column));
    checkKeyTypes(left, right);
    const { schema, columns } = yield* describeOutput(scope, chooseColumns(left, right, options), left, options, true);
    for (const { side, column, shape, fallback } of columns) {
      if (side === 'left' && !fallback) this.#left.remember(column.source(scope), shape);
    }
    this.#schema ??= schema;
    for (const [i, field] of this.#schema.fields.entries()) {
      const { type } = schema.fields[i];
      if (type !== field.type && String(type) !== String(field.type)) changed(field, type);
    }
    return [left, { schema: this.#schema, columns }];
  }

  async *#emit(scope: Scope, output: Output, pairing: Pairing): AsyncGenerator<RecordBatch, void> {
    const { budget, tracker } = this.#call;
    const emitter = await this.#run(Emitter.count(scope, output, pairing));
    const scratch = scope.child();
    for (const span of await this.#run(emitter.open(scope))) {
      budget.addRows(span.pairs);
      const pairs = await this.#run(pairsOf(scratch, pairing, span));
      for (let done = 0; done < span.pairs; ) {
        const { held } = budget;
        const batch = await this.#run(emitter.batch(scratch, span, pairs, done));
        done += batch.numRows;
        this.#outputRows += batch.numRows;
        tracker.lap('gather');
        budget.release(budget.held - held);
        yield batch;
        tracker.lap();
      }
      scratch.close();
    }
  }
}

/** The batches of a streamed join, whose options have passed {@link checkStreamed}. */
export async function* streamBatches(call: JoinCall, openLeft: OpenLeft): AsyncGenerator<RecordBatch, void> {
  const scope = call.openScope();
  try {
    yield* new StreamJoin(call, scope).batches(openLeft);
  } finally {
    scope.close();
  }
}

/** Refuses the options that need the whole left side. */
export function checkStreamed(options: JoinOptions): void {
  if (options.build === 'left')
    fail('INVALID_ARGUMENT', 'A stream always builds on the right, so "build" cannot be "left".');
  if (mustBeUnique(options, 'left')) {
    fail(
      'INVALID_ARGUMENT',
      `A streamed left side cannot be validated. Use "m:1" or "m:m", not "${options.validate}".`,
    );
  }
}

/**
 * Joins a stream of tables to `right`, holding only `right` and one batch. Input is pulled as output is taken, and
 * leaving the loop cancels it. It always yields at least one batch, so that the schema arrives.
 */
export function joinStream(
  left: Iterable<TableLike> | AsyncIterable<TableLike>,
  right: TableLike | JoinIndex,
  options: JoinOptions,
): AsyncIterable<RecordBatch> {
  const call = new JoinCall('joinStream', right, options, JOIN_RULES);
  checkIterable('The left side of joinStream', left);
  checkStreamed(options);
  // A Table is iterable too, but over its rows.
  return streamBatches(call, () => (isArrow(left) ? [left] : left));
}
