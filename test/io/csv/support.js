import { collect, toRows } from 'arrow-join';
import { readCsv, scanCsv } from 'arrow-join/csv';
import * as assert from 'uvu/assert';

export const bytesOf = (text) => new TextEncoder().encode(text);

/** A table as `name: type` for each column, and its rows as arrays. */
export function describe(table) {
  const columns = table.schema.fields.map((_, i) => toRows({ value: table.getChildAt(i) }));
  return {
    fields: table.schema.fields.map(({ name, type }) => `${name}: ${type}`),
    rows: Array.from({ length: table.numRows }, (_, row) => columns.map((column) => column[row].value)),
  };
}

/** What both readers make of a file, which must be the same. */
export async function read(file, options) {
  const bytes = typeof file === 'string' ? bytesOf(file) : file;
  const whole = describe(await readCsv(bytes, options));
  assert.equal(describe(await collect(scanCsv(bytes, options))), whole);
  return whole;
}

/** The bytes as a stream, in chunks whose sizes `size` gives. */
export async function* inChunks(bytes, size) {
  for (let at = 0; at < bytes.length; ) {
    const end = at + size();
    yield bytes.subarray(at, end);
    at = end;
  }
}
