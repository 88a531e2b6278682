import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Schema } from 'apache-arrow/schema';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import type { Frame } from '../frame.js';
import { emitBatches, gatherBatch, schemaOf } from '../gather.js';
import { typeChanged } from './stream-reader.js';
/** Turns the frames of a stream into record batches that all have one schema, of which there is at least one. */
export class StreamWriter {
  /** The rows written so far. */
  rows = 0;
  #schema: Schema | undefined;
  /** A batch with no rows, held back in case no other comes. */
  #empty: RecordBatch | undefined;

  /** Hands the batches of `frame` to `emit`. */
  *write(scope: Scope, frame: Frame, emit: (batch: RecordBatch) => void): Work<void> {
    const schema = this.#settle(yield* schemaOf(frame));
    scope.budget.addRows(frame.numRows);
    this.rows += frame.numRows;
    if (frame.numRows > 0) yield* emitBatches(scope, frame, schema, emit);
    else this.#empty ??= yield* gatherBatch(scope, frame, schema);
  }

  /** The batch that gives the schema, if no row was written. */
  finish(): RecordBatch[] {
    return this.rows === 0 && this.#empty ? [this.#empty] : [];
  }

  /** The stream's one schema, after checking that `next` has the same types. */
  #settle(next: Schema): Schema {
    this.#schema ??= next;
    for (const [i, field] of this.#schema.fields.entries()) {
      const { type } = next.fields[i];
      if (type !== field.type && String(type) !== String(field.type)) typeChanged(field, type);
    }
    return this.#schema;
  }
}
