/** Writes `pairs` pairs of a cross join with `rightRows` rows, leaving out the first `skip` of the first left row's. */
export function crossPairs(rightRows: u32, skip: u32, pairs: u32, outRowsPtr: usize, outOthersPtr: usize): void {
  for (let row: u32 = 0, done: u32 = 0, first = skip; done < pairs; row++, first = 0) {
    const count = min(rightRows - first, pairs - done);
    for (let at: u32 = 0; at < count; at += 4) {
      v128.store(outRowsPtr + ((done + at) << 2), i32x4.splat(row));
      v128.store(outOthersPtr + ((done + at) << 2), i32x4.add(i32x4.splat(first + at), i32x4(0, 1, 2, 3)));
    }
    done += count;
  }
}
