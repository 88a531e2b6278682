import type { Frame, Sink } from '../../column/frame.js';
import { runStream } from '../../engine/run.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { decodeFrame, emitBlocks } from '../protocol/blocks.js';
import type { BlockEntry, BlockStore } from './block-store.js';

/** What a read gives: blocks of output, and `undefined` after each stored block that it has been through. */
export type Output = AsyncGenerator<Uint8Array | undefined, void>;

/** What a read does with the rows of one stored block. It hands its output to `sink`. */
export type Visit = (scope: Scope, frame: Frame, sink: Sink, entry: BlockEntry) => Work<void>;

/** The committed blocks of a tablet, as they were when a read began. */
export class Snapshot {
  readonly entries: readonly BlockEntry[];
  readonly #store: BlockStore;

  constructor(store: BlockStore) {
    this.#store = store;
    this.entries = store.list();
  }

  /** Each block as it is stored. */
  *stored(outer: Scope): Generator<Uint8Array | undefined> {
    const scope = outer.child();
    for (const entry of this.entries) {
      yield this.#store.read(scope, entry);
      scope.close();
      yield undefined;
    }
  }

  /** Visits each block, and gives the output as blocks. */
  async *each(outer: Scope, visit: Visit): Output {
    const scope = outer.step();
    for (const entry of this.entries) {
      yield* runStream<Uint8Array>(scope, (emit) => this.#visit(scope, entry, visit, emit));
      scope.close();
      yield undefined;
    }
  }

  *#visit(scope: Scope, entry: BlockEntry, visit: Visit, emit: (bytes: Uint8Array) => void): Work<void> {
    const frame = yield* decodeFrame(scope, [this.#store.read(scope, entry)]);
    yield* visit(scope, frame, (inner, output) => emitBlocks(inner, output, emit), entry);
  }
}
