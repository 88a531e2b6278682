import type { Table } from 'apache-arrow/table';
import { Budget } from '../../base/budget.js';
import { fail, show } from '../../base/errors.js';
import { checkOptions, type Rules } from '../../base/options.js';
import { pull } from '../../base/pull.js';
import type { Input } from '../../memory-table/input.js';
import { MemoryTable } from '../../memory-table/memory-table.js';
import { lz4Frame } from '../codecs/lz4.js';
import { zstd } from '../codecs/zstd.js';
import { Collector } from './collector.js';
import { Decoder } from './decoder.js';
import { asBytes, type BytesLike, openChunks, originOf } from './sources.js';
import { Meter, TRANSFER_RULES, type TransferOptions } from './transfer.js';

/** The options of {@link receiveTable}. */
export interface ReceiveOptions extends TransferOptions {
  /** A table that gets the rows too: all at once, at the end marker, or not at all. */
  into?: MemoryTable;
}

/** By Arrow's CompressionType. */
const CODECS = [lz4Frame, zstd];
const RULES: Rules = { into: [(value) => value instanceof MemoryTable, 'a MemoryTable'], ...TRANSFER_RULES };

/** What `decoder` makes of `source`. Reaching the end marker, failing or leaving early cancels the source. */
async function* readInputs(
  source: BytesLike,
  decoder: Decoder,
  budget: Budget,
  meter: Meter,
  idleTimeout?: number,
): AsyncGenerator<Input, void> {
  const { framer } = decoder;
  const whole = asBytes(source);
  if (!whole) {
    for await (const chunk of pull(openChunks(source), budget, idleTimeout)) {
      const bytes = asBytes(chunk) ?? fail('INVALID_ARGUMENT', `The source must give bytes, not ${show(chunk)}.`);
      for (const input of meter.each(decoder.read(bytes, false))) yield input;
      if (framer.done) return;
      await meter.turn(framer.bytes);
    }
  }
  budget.check();
  for (const input of meter.each(decoder.read(whole ?? new Uint8Array(0), true))) yield input;
}

/**
 * Reads an Arrow IPC stream or file, compressed or not, and returns its rows, checked and copied.
 * Every wait is capped by `idleTimeout` and the deadline. A failure cancels the source and leaves `into` as it was.
 */
export async function receiveTable(source: BytesLike, options?: ReceiveOptions): Promise<Table> {
  checkOptions('receiveTable', options, RULES);
  const { into, idleTimeout, onStats } = options ?? {};
  const [budget, meter] = [new Budget(options), new Meter()];
  const decoder = new Decoder(budget, CODECS, originOf(source));
  const collector = new Collector(budget, into);
  for await (const input of readInputs(source, decoder, budget, meter, idleTimeout)) {
    meter.work(() => collector.add(input));
    await meter.turn(decoder.framer.bytes);
  }
  const table = meter.work(() => collector.table());
  // Before the commit, so that a callback which throws leaves the table as it was.
  onStats?.(meter.stats(decoder.blocks, decoder.rows, decoder.framer.bytes));
  collector.commit();
  return table;
}
