// Range routing in plain JavaScript: a binary search for each row. There is one function for each kind of key, so
// that the engine sees only one type at each comparison.

export function searchInt32(keys, boundaries) {
  const out = new Uint32Array(keys.length);
  for (let row = 0; row < keys.length; row++) {
    const key = keys[row];
    let low = 0;
    for (let high = boundaries.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (boundaries[middle] <= key) low = middle + 1;
      else high = middle;
    }
    out[row] = low;
  }
  return out;
}

/** Reads each int64 as two halves, so that no bigint is made. */
export function searchInt64(keys, boundaries) {
  const [ours, theirs] = [new Int32Array(keys.buffer), new Int32Array(boundaries.buffer)];
  const out = new Uint32Array(keys.length);
  for (let row = 0; row < out.length; row++) {
    const upper = ours[2 * row + 1];
    const lower = ours[2 * row] >>> 0;
    let low = 0;
    for (let high = boundaries.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const other = theirs[2 * middle + 1];
      if (other < upper || (other === upper && theirs[2 * middle] >>> 0 <= lower)) low = middle + 1;
      else high = middle;
    }
    out[row] = low;
  }
  return out;
}

export function searchPairs([firsts, seconds], [firstBounds, secondBounds]) {
  const out = new Uint32Array(firsts.length);
  for (let row = 0; row < out.length; row++) {
    const first = firsts[row];
    const second = seconds[row];
    let low = 0;
    for (let high = firstBounds.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const other = firstBounds[middle];
      if (other < first || (other === first && secondBounds[middle] <= second)) low = middle + 1;
      else high = middle;
    }
    out[row] = low;
  }
  return out;
}

/** Compares Arrow's bytes where they lie: decoding to strings costs more, and would order by UTF-16. */
export function searchText({ valueOffsets, values, length }, { valueOffsets: starts, values: bytes, length: count }) {
  const out = new Uint32Array(length);
  for (let row = 0; row < length; row++) {
    const start = valueOffsets[row];
    const size = valueOffsets[row + 1] - start;
    let low = 0;
    for (let high = count; low < high; ) {
      const middle = (low + high) >>> 1;
      const other = starts[middle];
      const otherSize = starts[middle + 1] - other;
      const shared = Math.min(size, otherSize);
      let i = 0;
      while (i < shared && values[start + i] === bytes[other + i]) i++;
      if (i < shared ? bytes[other + i] < values[start + i] : otherSize <= size) low = middle + 1;
      else high = middle;
    }
    out[row] = low;
  }
  return out;
}

/** Sends the rows of typed-array `columns` to arrays of their own for each range that has any. */
export function splitColumns(columns, ranges, size) {
  const counts = new Uint32Array(size);
  for (let row = 0; row < ranges.length; row++) counts[ranges[row]]++;
  const split = columns.map((column) => {
    const parts = Array.from(counts, (count) => new column.constructor(count));
    const cursors = new Uint32Array(size);
    for (let row = 0; row < ranges.length; row++) parts[ranges[row]][cursors[ranges[row]]++] = column[row];
    return parts;
  });
  return Array.from(counts, (_, range) => split.map((parts) => parts[range])).filter(([first]) => first.length > 0);
}
