import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import { fail, show } from '../errors.js';
import { Budget, LIMIT_RULES, type Limits } from '../limits.js';
import { checkOptions } from '../options.js';
import { checkIterable, pull } from '../pull.js';
import { runAlone } from '../wasm/work.js';
import { rangeBytes } from './chunked.js';
import { isArrow } from './input.js';
import { tableFrom } from './to-table.js';

/** Gathers a stream of batches into one Table, with one dictionary in each column. */
export async function collect(
  batches: Iterable<RecordBatch> | AsyncIterable<RecordBatch>,
  options?: Limits,
): Promise<Table> {
  checkOptions('collect', options, LIMIT_RULES);
  checkIterable('The batches given to collect', batches);
  const budget = new Budget(options);
  const kept: RecordBatch[] = [];
  const dictionaries = new Set<unknown>();
  for await (const batch of pull(batches, budget)) {
    if (!isArrow(batch)) fail('INVALID_ARGUMENT', `collect takes Arrow record batches, not ${show(batch)}.`);
    budget.addRows(batch.numRows);
    for (const data of [batch.data].flat().flatMap(({ children }) => children)) {
      const entries = data.dictionary?.data.filter((part) => !dictionaries.has(part)) ?? [];
      for (const part of [data, ...entries]) budget.reserve(Math.ceil(rangeBytes(part, 0, part.length)), 'The output');
      for (const part of entries) dictionaries.add(part);
    }
    kept.push(batch);
  }
  // What assembling copies takes the place of what it was copied from.
  budget.release(budget.held);
  return runAlone(budget, (scope) => tableFrom(scope, kept));
}
