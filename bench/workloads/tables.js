// Pieces that the workloads are made from. Every table has a Float64 payload of small whole numbers, `lv` on the left
// and `rv` on the right, so that sums over a result are exact in any order.
import { createHash } from 'node:crypto';
import { makeData, makeVector, Table, Utf8, Vector } from 'apache-arrow';
import { seeded, shuffle } from '../support/random.js';

export function generate(ArrayType, length, valueAt) {
  const values = new ArrayType(length);
  for (let i = 0; i < length; i++) values[i] = valueAt(i);
  return values;
}

/** Each of `count` ids once, shuffled. */
export function permutation(count, seed) {
  return shuffle(
    generate(Int32Array, count, (i) => i),
    seeded(seed),
  );
}

/** Random ids, of which the share `matching` are below `count`. */
export function lookups(rows, count, matching = 0.9, seed = 2) {
  const next = seeded(seed);
  return generate(Int32Array, rows, () => next(count) + (next(1000) < matching * 1000 ? 0 : count));
}

/** One to one on 32 bits, with no pattern left. */
export function scramble(id) {
  const bits = Math.imul(id ^ (id >>> 16), 0x7feb352d);
  return Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
}

export const sparse = (ids) => ids.map(scramble);

export function sparse64(ids) {
  const words = generate(Int32Array, 2 * ids.length, (i) => scramble(ids[i >> 1] + (i & 1) * 0x3779b9));
  return new BigInt64Array(words.buffer);
}

/** ASCII text for each id. */
export function text(ids, textOf) {
  const valueOffsets = new Int32Array(ids.length + 1);
  const parts = [];
  for (let start = 0; start < ids.length; start += 65_536) {
    const texts = Array.from(ids.subarray(start, start + 65_536), (id) => textOf(id));
    for (const [i, { length }] of texts.entries()) valueOffsets[start + i + 1] = valueOffsets[start + i] + length;
    parts.push(Buffer.from(texts.join('')));
  }
  return new Vector([makeData({ type: new Utf8(), valueOffsets, data: new Uint8Array(Buffer.concat(parts)) })]);
}

export function payload(rows, seed) {
  const next = seeded(seed);
  return generate(Float64Array, rows, () => next(1000));
}

function tableWith(columns, name, seed) {
  const [{ length }] = Object.values(columns);
  const entries = Object.entries({ ...columns, [name]: payload(length, seed) });
  return new Table(
    Object.fromEntries(entries.map(([key, values]) => [key, values instanceof Vector ? values : makeVector(values)])),
  );
}

/** A workload from each side's columns. */
export function sides(left, right, options = { on: 'k' }) {
  return { left: tableWith(left, 'lv', 11), right: tableWith(right, 'rv', 12), options };
}

/** A lookup: unique right keys, and left keys of which nine in ten match. `keysOf` turns ids into key columns. */
export function lookup(leftRows, rightRows, keysOf, options) {
  return sides(keysOf(lookups(leftRows, rightRows)), keysOf(permutation(rightRows, 1)), options);
}

/** Text is compared in the rows that have this `lv`: about one in a thousand, whatever their order. */
export const SAMPLED_LV = 0;

/**
 * What two engines must agree on: the rows, the columns, and sums that depend on which rows were paired.
 * `sample` has the rows whose text is compared.
 */
export function digestOf(columns, lv, rv = [], sample = []) {
  const sums = [0, 0, 0];
  for (let row = 0; row < lv.length; row++) {
    const right = rv[row] ?? 0;
    sums[0] += lv[row];
    sums[1] += right;
    sums[2] += lv[row] * right;
  }
  return [lv.length, columns, ...sums, digestText(sample)];
}

/** A hash of the text in some rows, each an array of values. */
export function digestText(rows) {
  const lines = rows.map((row) => row.filter((value) => typeof value === 'string').join()).filter(Boolean);
  return createHash('sha1').update(lines.sort().join('|')).digest('hex');
}

export function digestTable(table) {
  const values = (vector) => (vector?.nullCount ? Array.from(vector) : vector?.toArray());
  const lv = values(table.getChild('lv'));
  const sample = [];
  for (let row = lv.indexOf(SAMPLED_LV); row >= 0; row = lv.indexOf(SAMPLED_LV, row + 1)) {
    sample.push(table.get(row).toArray());
  }
  return digestOf(table.numCols, lv, values(table.getChild('rv')), sample);
}
