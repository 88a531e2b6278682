// Streams too long to hold, whose batches are made as they are read. DuckDB makes the same rows from `range`.

const BATCH_ROWS = 2 ** 16;
/** Odd, so that multiplying by it is one to one on 32 bits. */
const SPREAD = 2_654_435_761;
/** A prime that shuffles the row numbers of the right side. */
const STRIDE = 7_368_787;

/** `rows` of an Int64 key `k`, which is unique and sparse, and an Int64 called `payload`. */
export function* keyedRows(rows, payload, shuffled = false) {
  let id = 0;
  const stride = shuffled ? STRIDE % rows : 1;
  for (let first = 0; first < rows; first += BATCH_ROWS) {
    const count = Math.min(BATCH_ROWS, rows - first);
    const [keys, values] = [new Int32Array(2 * count), new Int32Array(2 * count)];
    for (let i = 0; i < count; i++) {
      keys[2 * i] = Math.imul(id, SPREAD);
      keys[2 * i + 1] = id & 1023;
      values[2 * i] = id & 1023;
      id += stride;
      if (id >= rows) id -= rows;
    }
    yield { k: new BigInt64Array(keys.buffer), [payload]: new BigInt64Array(values.buffer) };
  }
}

export function keyedRowsSql(rows, payload, shuffled = false) {
  const ids = `SELECT ${shuffled ? `range * ${STRIDE} % ${rows}` : 'range'} AS id FROM range(${rows})`;
  return `(SELECT ((id * ${SPREAD}) & 4294967295) | ((id & 1023) << 32) AS k, id & 1023 AS ${payload} FROM (${ids}))`;
}
