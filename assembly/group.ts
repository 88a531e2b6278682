// A counting sort of row numbers by id, in three steps that each take a chunk at a time.
//
//   ids     i32 x rows, each below `count`, or -1 for a row that belongs to no group
//   bounds  u32 x (count + 2), zeroed. The kernels take the address of its second word, so that id -1 has a place.
//
// After the last step, group `id` is rows[bounds[id] .. bounds[id + 1]), in ascending order. The rows of no group
// come before them all, and `closeGroups` makes group -1 empty.

/** Adds each id's rows to `bounds[id + 1]`. */
export function countIds(idsPtr: usize, rows: u32, boundsPtr: usize): void {
  for (let at = idsPtr; at < idsPtr + (rows << 2); at += 4) {
    const countPtr = boundsPtr + ((load<i32>(at) + 1) << 2);
    store<u32>(countPtr, load<u32>(countPtr) + 1);
  }
}

/**
 * Turns `count` counts into starts. `statePtr` holds the running total and the largest count, so that it can be
 * called a chunk at a time.
 */
export function accumulateCounts(countsPtr: usize, count: u32, statePtr: usize): void {
  let total = load<u32>(statePtr);
  let largest = load<u32>(statePtr, 4);
  for (let at = countsPtr; at < countsPtr + (count << 2); at += 4) {
    const size = load<u32>(at);
    store<u32>(at, total);
    total += size;
    largest = max(largest, size);
  }
  store<u32>(statePtr, total);
  store<u32>(statePtr, largest, 4);
}

/** Writes each row's number at its group's next place, which moves each start on to its group's end. */
export function scatterRows(idsPtr: usize, rows: u32, firstRow: u32, boundsPtr: usize, outPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const cursorPtr = boundsPtr + ((load<i32>(idsPtr + (row << 2)) + 1) << 2);
    const place = load<u32>(cursorPtr);
    store<u32>(cursorPtr, place + 1);
    store<u32>(outPtr + (place << 2), firstRow + row);
  }
}

/** Makes group -1 empty. */
export function closeGroups(boundsPtr: usize): void {
  store<u32>(boundsPtr - 4, load<u32>(boundsPtr));
}
