// Helpers that every cast shares, whatever its types.

/** The first row that is valid in one bitmap (0 for all rows) and not in another, or -1. */
export function firstLost(beforePtr: usize, afterPtr: usize, rows: u32): i32 {
  for (let row: u32 = 0; row < rows; row += 64) {
    const lost = (beforePtr ? load<u64>(beforePtr + (row >> 3)) : u64.MAX_VALUE) & ~load<u64>(afterPtr + (row >> 3));
    if (lost && row + u32(ctz(lost)) < rows) return row + u32(ctz(lost));
  }
  return -1;
}

/** Takes one from each dictionary code that is past `gap`, and makes 0 of those that equal it. */
export function closeGap(codesPtr: usize, rows: u32, gap: u32): void {
  for (let at = codesPtr; at < codesPtr + (rows << 2); at += 4) {
    const code = load<u32>(at);
    store<u32>(at, code == gap ? 0 : code - u32(code > gap));
  }
}
