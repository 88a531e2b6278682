// The key kernels' jobs over typed arrays. A key is one or two 32-bit words: `{ words, stride }`.

const MAX_SPAN = 2 ** 31;

function rangeOf(values) {
  let [least, greatest] = [values[0], values[0]];
  for (let i = 0; i < values.length; i++) {
    if (values[i] < least) least = values[i];
    if (values[i] > greatest) greatest = values[i];
  }
  return { least, span: greatest - least + 1 };
}

function addDigit(values, { least, span }, ordinals) {
  for (let i = 0; i < values.length; i++) {
    const digit = values[i] - least;
    ordinals[i] = digit >= 0 && digit < span && ordinals[i] >= 0 ? ordinals[i] * span + digit : -1;
  }
}

function hashText({ valueOffsets, values, length }) {
  const words = new Int32Array(2 * length);
  const view = new DataView(values.buffer, values.byteOffset, values.byteLength);
  for (let row = 0; row < length; row++) {
    const end = valueOffsets[row + 1];
    let at = valueOffsets[row];
    let a = end - at;
    let b = 0x1b873593;
    for (; at + 4 <= end; at += 4) {
      const word = view.getInt32(at, true);
      a = Math.imul(a ^ word ^ (a >>> 15), 0x9e3779b1);
      b = Math.imul(b + word + (b >>> 13), 0x85ebca6b);
    }
    let rest = 0;
    for (; at < end; at++) rest = (rest << 8) | values[at];
    words[2 * row] = Math.imul(a ^ rest ^ (a >>> 15), 0x9e3779b1);
    words[2 * row + 1] = Math.imul(b + rest + (b >>> 13), 0x85ebca6b);
  }
  return words;
}

function interleave(first, second) {
  const words = new Int32Array(2 * first.length);
  for (let i = 0; i < first.length; i++) {
    words[2 * i] = first[i];
    words[2 * i + 1] = second[i];
  }
  return words;
}

/** Both sides' keys, from one Utf8 or Int64 column or one or two of Int32. Ordinals also have a `span`. */
export function encodeKeys(build, probe) {
  const both = (stride, encode) => ({ stride, build: encode(build), probe: encode(probe) });
  if (build[0].valueOffsets) return both(2, ([data]) => hashText(data));
  if (build[0].values instanceof BigInt64Array) {
    return both(2, ([{ values, length }]) => new Int32Array(values.buffer, values.byteOffset, 2 * length));
  }
  const ranges = build.map(({ values }) => rangeOf(values));
  const span = ranges.reduce((product, range) => product * range.span, 1);
  if (span > MAX_SPAN) {
    return build.length === 1 ? both(1, ([{ values }]) => values) : both(2, ([a, b]) => interleave(a.values, b.values));
  }
  const toOrdinals = (columns) => {
    const ordinals = new Int32Array(columns[0].length);
    for (const [i, { values }] of columns.entries()) addDigit(values, ranges[i], ordinals);
    return ordinals;
  };
  return { ...both(1, toOrdinals), span };
}

/** Turns into -1 each id whose text differs from its build row's. */
export function confirmText(ids, { valueOffsets, values }, { valueOffsets: buildOffsets, values: buildValues }) {
  const [ours, theirs] = [values, buildValues].map(
    (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  );
  for (let row = 0; row < ids.length; row++) {
    const id = ids[row];
    if (id < 0) continue;
    const end = valueOffsets[row + 1];
    let at = valueOffsets[row];
    let other = buildOffsets[id];
    let different = (end - at) ^ (buildOffsets[id + 1] - other);
    for (; !different && at + 4 <= end; at += 4, other += 4) different = ours.getInt32(at) ^ theirs.getInt32(other);
    for (; !different && at < end; at++, other++) different = values[at] ^ buildValues[other];
    if (different) ids[row] = -1;
  }
}
