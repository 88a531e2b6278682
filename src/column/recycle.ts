import type { Data } from 'apache-arrow/data';
import type { RecordBatch } from 'apache-arrow/recordbatch';
import type { Table } from 'apache-arrow/table';
import { fail, show } from '../base/errors.js';
import { recycleBuffers } from '../engine/buffer-pool.js';
import { recycling, shared } from '../engine/result-buffers.js';
import { ownBuffersOf } from './arrow/batches.js';

/** The columns of recycled results, and their detached buffers, by which slices of them are known. */
const recycled = new WeakSet<object>();

function isRecycled(data: Data | undefined): boolean {
  if (!data) return false;
  if (recycled.has(data)) return true;
  const detached = (view?: ArrayBufferView): boolean => view?.byteLength === 0 && recycled.has(view.buffer);
  return detached(data.values) || detached(data.valueOffsets) || data.children?.some(isRecycled);
}

function refuseRecycled(data: object): void {
  if (!isRecycled(data as Data)) return;
  fail('INVALID_ARGUMENT', 'The table has been recycled. Call recycle only after the last use of a result.');
}

/**
 * Says that you have finished with a result, so that later results can reuse its memory. The buffers that were made
 * for it are detached: neither it nor your slices of it can be read again. Buffers that came from an input, or that
 * another result, a memory table or an index shares, are left alone. Calling it is optional.
 */
export function recycle(result: Table | RecordBatch): void {
  if (!Array.isArray(result?.schema?.fields) || !('batches' in result || 'data' in result)) {
    fail('INVALID_ARGUMENT', `recycle takes an Arrow Table or RecordBatch, not ${show(result)}.`);
  }
  const buffers: ArrayBuffer[] = [];
  for (const batch of 'batches' in result ? result.batches : [result]) {
    const own = ownBuffersOf(batch);
    if (!own) continue;
    for (const buffer of own.splice(0)) buffers.push(buffer);
    for (const data of [batch.data, ...batch.data.children]) if (!shared.has(data)) recycled.add(data);
    recycling.check = refuseRecycled;
  }
  for (const buffer of recycleBuffers(buffers)) recycled.add(buffer);
}
