/**
 * The join, as plainly as it can be said. Each side is an array of keys, and a key an array of values that are equal
 * when their texts are. Returns [left row, right row] pairs in left order, with -1 for no row.
 */
export function referencePairs(left, right, { how = 'inner', nullsEqual = false } = {}) {
  const textOf = (key) =>
    !nullsEqual && key.includes(null) ? undefined : JSON.stringify(key.map((value) => value === null || `${value}`));
  const rightRows = new Map();
  right.forEach((key, row) => {
    const text = textOf(key);
    if (!rightRows.has(text)) rightRows.set(text, []);
    if (text !== undefined) rightRows.get(text).push(row);
  });
  const met = new Set();
  const pairs = [];
  left.forEach((key, row) => {
    const matches = rightRows.get(textOf(key)) ?? [];
    if (how === 'semi' || how === 'anti') {
      if (matches.length > 0 === (how === 'semi')) pairs.push([row, -1]);
      return;
    }
    for (const match of matches) {
      pairs.push([row, match]);
      met.add(match);
    }
    if (matches.length === 0 && (how === 'left' || how === 'full')) pairs.push([row, -1]);
  });
  if (how === 'right' || how === 'full') {
    for (const row of right.keys()) if (!met.has(row)) pairs.push([-1, row]);
  }
  return pairs;
}

export const KINDS = ['inner', 'left', 'right', 'full', 'semi', 'anti'];

/** The pairs in a joined table whose sides numbered their rows in the columns `l` and `r`. */
export function pairsIn(table) {
  const right = [...(table.getChild('r') ?? [])];
  return Array.from(table.getChild('l'), (row, i) => [row ?? -1, right[i] ?? -1]);
}

export function rowNumbers(count) {
  return Int32Array.from({ length: count }, (_, row) => row);
}
