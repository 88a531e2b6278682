import type { Data } from 'apache-arrow/data';
import { offsetSpan, rangeBytes } from '../arrow/chunked.js';
import { isDense, isView, layoutOf } from '../arrow/types.js';

const VIEW_BYTES = 16;
/** How many views are read to judge the length of the rest. */
const SAMPLED_VIEWS = 64;

function viewBytes({ values }: Data, from: number, to: number): number {
  if (!(values?.byteLength >= to * VIEW_BYTES)) return 0;
  const views = new DataView(values.buffer, values.byteOffset, values.byteLength);
  const samples = Math.min(to - from, SAMPLED_VIEWS);
  const step = (to - from) / samples;
  let total = 0;
  for (let i = 0; i < samples; i++) total += views.getUint32((from + Math.floor(i * step)) * VIEW_BYTES, true);
  return (to - from) * VIEW_BYTES + total * step;
}

/**
 * About how many bytes rows [from, to) take once stored. Unlike `rangeBytes`, it does not charge a small slice for
 * the buffers that it shares with the rest of its column, which would keep it from being squashed.
 */
export function storedBytes(data: Data | undefined, from: number, to: number): number {
  if (!data || to <= from) return 0;
  const { type, children } = data;
  if (isView(type)) return viewBytes(data, from, to);
  if (children.length === 0) return rangeBytes(data, from, to);
  const layout = layoutOf(type);
  const rows = to - from;
  if (layout === 'list') return rows * 4 + storedBytes(children[0], ...offsetSpan(data, from, to));
  if (layout === 'fixedList') return storedBytes(children[0], from * data.stride, to * data.stride);
  if (!isDense(type)) return children.reduce((total, child) => total + storedBytes(child, from, to), 0);
  const bytes = children.reduce((total, child) => total + storedBytes(child, 0, child.length), 0);
  const items = children.reduce((total, child) => total + child.length, 0);
  return rows * (5 + bytes / Math.max(items, 1));
}
