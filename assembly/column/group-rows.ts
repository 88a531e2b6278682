// A counting sort of rows by id, in steps that each take a chunk at a time: count, accumulate, place and scatter.
//
//   ids     i32 x rows, each below `count`, or -1 for a row that belongs to no group
//   bounds  u32 x (count + 2), zeroed. The kernels take the address of its second word, so that id -1 has a place.
//
// Once all rows are placed, group `id` has places [bounds[id], bounds[id + 1]), in row order. The rows of no group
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

/** Gives each row its group's next place, which moves each start on to its group's end. Places may replace the ids. */
export function placeRows(idsPtr: usize, rows: u32, boundsPtr: usize, placesPtr: usize): void {
  const cursorsPtr = boundsPtr + 4;
  for (let at: usize = 0; at < rows << 2; at += 4) {
    const cursorPtr = cursorsPtr + (load<i32>(idsPtr + at) << 2);
    const place = load<u32>(cursorPtr);
    store<u32>(cursorPtr, place + 1);
    store<u32>(placesPtr + at, place);
  }
}

/** @inline */
function scatterAs(valuesPtr: usize, width: u32, placesPtr: usize, rows: u32, outPtr: usize): void {
  let from = valuesPtr;
  for (let at = placesPtr; at < placesPtr + (rows << 2); at += 4, from += width) {
    const toPtr = outPtr + load<u32>(at) * width;
    if (width == 4) store<u32>(toPtr, load<u32>(from));
    else if (width == 8) store<u64>(toPtr, load<u64>(from));
    else for (let byte: u32 = 0; byte < width; byte++) store<u8>(toPtr + byte, load<u8>(from + byte));
  }
}

/** Writes values of `width` bytes at their places. */
export function scatterValues(valuesPtr: usize, width: u32, placesPtr: usize, rows: u32, outPtr: usize): void {
  if (width == 4) scatterAs(valuesPtr, 4, placesPtr, rows, outPtr);
  else if (width == 8) scatterAs(valuesPtr, 8, placesPtr, rows, outPtr);
  else scatterAs(valuesPtr, width, placesPtr, rows, outPtr);
}

/** Makes group -1 empty. */
export function closeGroups(boundsPtr: usize): void {
  store<u32>(boundsPtr - 4, load<u32>(boundsPtr));
}
