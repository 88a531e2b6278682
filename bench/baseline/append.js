// The job of the append kernels in plain JavaScript: typed arrays that double, a loop to rebase offsets, and a loop to
// copy bitmaps at any bit offset. It takes fixed-width and Utf8 columns, and checks nothing.

function withRoom(array, length) {
  if (length <= array.length) return array;
  const larger = new array.constructor(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}

class GrowingColumn {
  length = 0;
  validity = undefined;

  constructor({ values, valueOffsets }) {
    this.values = new values.constructor(0);
    this.offsets = valueOffsets && new Int32Array(1);
  }

  appendValidity({ length: rows, nullCount, nullBitmap, offset }) {
    if (nullCount === 0 && !this.validity) return;
    const bytes = (this.length + rows + 7) >> 3;
    const before = this.validity?.length ?? 0;
    const validity = withRoom(this.validity ?? new Uint8Array(0), bytes);
    if (validity.length > before) validity.fill(0xff, before);
    this.validity = validity;
    if (nullCount === 0) return;
    for (let from = offset, to = this.length; from < offset + rows; from++, to++) {
      validity[to >> 3] &= ~((~(nullBitmap[from >> 3] >> (from & 7)) & 1) << (to & 7));
    }
  }

  append(data) {
    const { length: rows, values, valueOffsets } = data;
    const { length } = this;
    this.appendValidity(data);
    if (valueOffsets) {
      const offsets = withRoom(this.offsets, length + rows + 1);
      const shift = offsets[length] - valueOffsets[0];
      for (let row = 1; row <= rows; row++) offsets[length + row] = valueOffsets[row] + shift;
      this.offsets = offsets;
      this.values = withRoom(this.values, offsets[length + rows]);
      this.values.set(values.subarray(valueOffsets[0], valueOffsets[rows]), offsets[length]);
    } else {
      this.values = withRoom(this.values, length + rows);
      this.values.set(values.length === rows ? values : values.subarray(0, rows), length);
    }
    this.length += rows;
  }
}

/** Appends record batches, and returns each column's `{ length, values, offsets, validity }`. */
export function appendAll(batches) {
  const columns = batches[0].data.children.map((data) => new GrowingColumn(data));
  for (const { data } of batches) for (let i = 0; i < columns.length; i++) columns[i].append(data.children[i]);
  return columns;
}
