// Tables for tests, made with apache-arrow's own builders so that they owe nothing to the code under test.
import * as arrow from 'apache-arrow';
import { toRows } from 'arrow-join';
import * as assert from 'uvu/assert';

export { seeded, shuffle } from '../../bench/support/random.js';

/** A Table from `{ name: vector | [type, values] }`. */
export function tableOf(columns) {
  const vectors = Object.entries(columns).map(([name, column]) => [
    name,
    Array.isArray(column) ? arrow.vectorFromArray(column[1], column[0]) : column,
  ]);
  return new arrow.Table(Object.fromEntries(vectors));
}

/** A Vector straight from its buffers. */
export function rawVector(props) {
  return new arrow.Vector([arrow.makeData(props)]);
}

/** A Vector of a fixed-width type from its stored integers, as bigints. */
export function unitsVector(type, units) {
  const width = arrow.makeData({ type }).stride * type.ArrayType.BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(units.length * width);
  const nullBitmap = new Uint8Array(units.length);
  units.forEach((value, row) => {
    if (value === null) return;
    nullBitmap[row >> 3] |= 1 << (row & 7);
    for (let i = 0; i < width; i++) bytes[row * width + i] = Number(BigInt.asUintN(8, value >> BigInt(8 * i)));
  });
  return rawVector({ type, length: units.length, nullBitmap, data: new type.ArrayType(bytes.buffer) });
}

/** The same rows as slices of a longer table, in batches of random sizes. */
export function cutUp(table, next, largest = 9) {
  const pieces = [];
  for (let row = 0; row < table.numRows; ) {
    const end = Math.min(table.numRows, row + 1 + next(largest));
    pieces.push(...table.slice(row, end).batches);
    row = end;
  }
  return pieces.length > 0 ? new arrow.Table(table.schema, pieces) : table;
}

/** One column's values, as `toRows` gives them. */
export function valuesOf(table, name) {
  return toRows(table).map((row) => row[name]);
}

/** Asserts that a table has exactly these rows, and still has them after IPC as a stream and as a file. */
export function assertRows(table, expected) {
  assert.equal(toRows(table), expected);
  for (const format of ['stream', 'file']) {
    assert.equal(toRows(arrow.tableFromIPC(arrow.tableToIPC(table, format))), expected, `as an IPC ${format}`);
  }
}

/** A value as apache-arrow reads it, in a form that can be compared. */
export function comparable(value) {
  if (value === null || typeof value !== 'object') return value ?? null;
  if (value instanceof arrow.StructRow) return value.toArray().map(comparable);
  return Symbol.iterator in value ? Array.from(value, comparable) : value;
}
