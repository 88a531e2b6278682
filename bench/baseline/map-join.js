// The join that a user would write: a Map from each right key to its rows, and a loop over the left.
import { DataType, makeBuilder, makeData, Table, Vector } from 'apache-arrow';

function isPlainNumbers({ type, nullCount, stride }) {
  const numeric = [DataType.isInt, DataType.isFloat, DataType.isTimestamp].some((test) => test(type));
  return numeric && nullCount === 0 && stride === 1;
}

function valuesOf(vector) {
  return isPlainNumbers(vector) ? vector.toArray() : Array.from(vector);
}

function keysOf(table, names) {
  const columns = names.map((name) => valuesOf(table.getChild(name)));
  if (columns.length === 1) return columns[0];
  const keys = new Array(table.numRows);
  for (let row = 0; row < keys.length; row++) {
    let key = '';
    for (const column of columns) key = key === null || column[row] === null ? null : `${key}|${column[row]}`;
    keys[row] = key;
  }
  return keys;
}

function gather(vector, rows) {
  const { type } = vector;
  const values = valuesOf(vector);
  if (!isPlainNumbers(vector)) {
    const builder = makeBuilder({ type });
    for (let i = 0; i < rows.length; i++) {
      const value = values[rows[i]] ?? null;
      if (value === null) builder.setValid(i, false);
      else builder.set(i, value);
    }
    return builder.finish().toVector();
  }
  const data = new values.constructor(rows.length);
  const nullBitmap = rows.includes(-1) ? new Uint8Array(Math.ceil(rows.length / 8)).fill(255) : undefined;
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] >= 0) data[i] = values[rows[i]];
    else nullBitmap[i >> 3] &= ~(1 << (i & 7));
  }
  return new Vector([makeData({ type, length: rows.length, data, nullBitmap })]);
}

function matchRows(leftKeys, rightKeys, how) {
  const leftRows = [];
  const rightRows = [];
  if (how === 'semi' || how === 'anti') {
    const present = new Set(rightKeys);
    present.delete(null);
    for (let row = 0; row < leftKeys.length; row++)
      if (present.has(leftKeys[row]) === (how === 'semi')) leftRows.push(row);
    return [leftRows];
  }
  const rowsByKey = new Map();
  for (let row = 0; row < rightKeys.length; row++) {
    const rows = rowsByKey.get(rightKeys[row]);
    if (rows) rows.push(row);
    else rowsByKey.set(rightKeys[row], [row]);
  }
  rowsByKey.delete(null);
  const none = how === 'left' || how === 'full' ? [-1] : [];
  for (let row = 0; row < leftKeys.length; row++) {
    for (const match of rowsByKey.get(leftKeys[row]) ?? none) {
      leftRows.push(row);
      rightRows.push(match);
    }
  }
  if (how === 'right' || how === 'full') {
    const met = new Set(rightRows);
    for (let row = 0; row < rightKeys.length; row++) {
      if (met.has(row)) continue;
      leftRows.push(-1);
      rightRows.push(row);
    }
  }
  return [leftRows, rightRows];
}

/** Joins two Arrow tables whose keys have the same types. The right's keys are dropped, and not coalesced. */
export function mapJoin(left, right, { on, leftOn = on, rightOn = on, how = 'inner' }) {
  const rightNames = [rightOn].flat();
  const [leftRows, rightRows] = matchRows(keysOf(left, [leftOn].flat()), keysOf(right, rightNames), how);
  const columns = new Map(left.schema.names.map((name) => [name, gather(left.getChild(name), leftRows)]));
  for (const name of rightRows ? right.schema.names : []) {
    if (!rightNames.includes(name))
      columns.set(columns.has(name) ? `${name}_right` : name, gather(right.getChild(name), rightRows));
  }
  return new Table(Object.fromEntries(columns));
}
