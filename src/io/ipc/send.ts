import { Budget } from '../../base/budget.js';
import { checkOptions } from '../../base/options.js';
import { pull } from '../../base/pull.js';
import { isArrow, isVector, type TableLike } from '../../column/table/table-like.js';
import { BLOCK_RULES } from '../../memory-table/blocks.js';
import { Encoder } from './encoder.js';
import { isStream, type Opened, open } from './sources.js';
import { Meter, TRANSFER_RULES, type TransferOptions } from './transfer.js';

/** The options of {@link sendTable}. */
export interface SendOptions extends TransferOptions {
  /** The most rows in a block on the wire: 65,536 by default. Smaller blocks are squashed, and larger ones cut. */
  blockRows?: number;
  /** About the most bytes in one: 1 MiB by default. */
  blockBytes?: number;
}

function openTables(source: TableLike | AsyncIterable<TableLike>): Opened<TableLike> {
  const isOne = isArrow(source) || isVector(source) || Array.isArray(source) || ArrayBuffer.isView(source);
  const isMany = !isOne && (isStream(source) || typeof (source as { next?: unknown })?.next === 'function');
  return open(isMany ? (source as AsyncIterable<TableLike>) : [source as TableLike]);
}

/**
 * A table, or a stream of tables with the same columns, as an Arrow IPC stream. The source is read only as fast as the
 * result is. A failure, a reader that stops reading past the time limits, or a cancel also cancels the source.
 */
export function sendTable(
  source: TableLike | AsyncIterable<TableLike>,
  options?: SendOptions,
): ReadableStream<Uint8Array<ArrayBuffer>> {
  checkOptions('sendTable', options, { ...BLOCK_RULES, ...TRANSFER_RULES });
  const { idleTimeout, onStats, signal } = options ?? {};
  // Whatever ends the transfer aborts this, which ends any wait.
  const ended = new AbortController();
  const budget = new Budget({ ...options, signal: ended.signal });
  const [meter, encoder, tables] = [new Meter(), new Encoder(budget, options), openTables(source)];
  let output: ReadableStreamDefaultController<Uint8Array<ArrayBuffer>>;
  let unwatch = (): void => {};

  async function* encode(): AsyncGenerator<Uint8Array<ArrayBuffer>, void> {
    for await (const table of pull(tables, budget, idleTimeout)) {
      for (const message of meter.each(encoder.write(table))) yield message;
      await meter.turn(encoder.bytes);
    }
    for (const message of meter.each(encoder.finish())) yield message;
  }
  const messages = encode();

  const onAbort = (): void => failWith(signal?.reason);
  function end(): void {
    unwatch();
    signal?.removeEventListener('abort', onAbort);
    ended.abort();
    tables.return();
    messages.return().catch(() => {});
  }
  function failWith(error: unknown): void {
    if (ended.signal.aborted) return;
    end();
    output.error(error);
  }
  function awaitReader(): void {
    unwatch = budget.watch(failWith, idleTimeout);
  }

  async function sendNext(): Promise<void> {
    unwatch();
    await meter.turn(encoder.bytes);
    budget.check();
    const next = await messages.next();
    budget.check();
    if (next.done) {
      const marker = encoder.end();
      onStats?.(meter.stats(encoder.blocks, encoder.rows, encoder.bytes));
      output.enqueue(marker);
      output.close();
      end();
    } else {
      awaitReader();
      output.enqueue(next.value);
    }
  }

  return new ReadableStream(
    {
      start(controller): void {
        output = controller;
        signal?.addEventListener('abort', onAbort);
        if (signal?.aborted) onAbort();
        else awaitReader();
      },
      pull: () => sendNext().catch(failWith),
      cancel: end,
    },
    { highWaterMark: 0 },
  );
}
