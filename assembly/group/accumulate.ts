// Each aggregate is one loop over a chunk's group ids and values, which updates a state for each group.
//
//   count      i64
//   sum        a double; or a signed integer of 16 bytes, or of 40 once a value has needed more than 64 bits
//   extreme    i32: the row of the least or greatest value so far, or -1
//
// Rows whose bit is clear in `validityPtr` (0 for none) are passed over.
import { getBit } from '../column/bits';
import { compareValues, FLOAT, SIGNED } from '../keys/order';

/** @inline */
function isNull(validityPtr: usize, row: u32): bool {
  return validityPtr != 0 && !getBit(validityPtr, row);
}

export function countByGroup(idsPtr: usize, rows: u32, validityPtr: usize, statesPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const statePtr = statesPtr + (load<u32>(idsPtr + (row << 2)) << 3);
    store<u64>(statePtr, load<u64>(statePtr) + (validityPtr ? getBit(validityPtr, row) : 1));
  }
}

/** @inline */
function addToLane(lanesPtr: usize, idPtr: usize, lane: u32, value: i64): void {
  const lanePtr = lanesPtr + (load<u32>(idPtr + lane * 4) << 5) + lane * 8;
  store<i64>(lanePtr, load<i64>(lanePtr) + value);
}

/** @inline */
function laneTotal(lanesPtr: usize, group: u32): i64 {
  const pairs = i64x2.add(v128.load(lanesPtr + (group << 5)), v128.load(lanesPtr + (group << 5), 16));
  return i64x2.extract_lane(pairs, 0) + i64x2.extract_lane(pairs, 1);
}

/** The same as {@link countByGroup} for few groups and no nulls, in lanes as {@link sumInLanes} has them. */
export function countInLanes(idsPtr: usize, rows: u32, groups: u32, lanesPtr: usize, statesPtr: usize): void {
  const endPtr = idsPtr + (rows << 2);
  let at = idsPtr;
  for (; at + 16 <= endPtr; at += 16) {
    addToLane(lanesPtr, at, 0, 1);
    addToLane(lanesPtr, at, 1, 1);
    addToLane(lanesPtr, at, 2, 1);
    addToLane(lanesPtr, at, 3, 1);
  }
  for (; at < endPtr; at += 4) addToLane(lanesPtr, at, 0, 1);
  for (let group: u32 = 0; group < groups; group++) {
    store<i64>(statesPtr + (group << 3), load<i64>(statesPtr + (group << 3)) + laneTotal(lanesPtr, group));
  }
}

export function sumFloats(idsPtr: usize, rows: u32, valuesPtr: usize, validityPtr: usize, statesPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (isNull(validityPtr, row)) continue;
    const statePtr = statesPtr + (load<u32>(idsPtr + (row << 2)) << 3);
    store<f64>(statePtr, load<f64>(statePtr) + load<f64>(valuesPtr + (row << 3)));
  }
}

/** @inline */
function addToSum(statePtr: usize, value: i64): void {
  const low = load<u64>(statePtr) + u64(value);
  store<u64>(statePtr, low);
  store<i64>(statePtr, load<i64>(statePtr, 8) + (value >> 63) + i64(low < u64(value)), 8);
}

/** Adds 64-bit integers to 128-bit sums, which no number of them can overflow. */
export function sumNarrow(idsPtr: usize, rows: u32, valuesPtr: usize, validityPtr: usize, statesPtr: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (isNull(validityPtr, row)) continue;
    addToSum(statesPtr + (load<u32>(idsPtr + (row << 2)) << 4), load<i64>(valuesPtr + (row << 3)));
  }
}

/**
 * The same for few groups, and values whose sum fits 64 bits. Each group has four cleared lanes that take rows in turn,
 * so that a run of one group does not wait for each addition to be stored.
 */
export function sumInLanes(
  idsPtr: usize,
  rows: u32,
  valuesPtr: usize,
  groups: u32,
  lanesPtr: usize,
  statesPtr: usize,
): void {
  const endPtr = idsPtr + (rows << 2);
  let idPtr = idsPtr;
  let valuePtr = valuesPtr;
  for (; idPtr + 16 <= endPtr; idPtr += 16, valuePtr += 32) {
    addToLane(lanesPtr, idPtr, 0, load<i64>(valuePtr));
    addToLane(lanesPtr, idPtr, 1, load<i64>(valuePtr, 8));
    addToLane(lanesPtr, idPtr, 2, load<i64>(valuePtr, 16));
    addToLane(lanesPtr, idPtr, 3, load<i64>(valuePtr, 24));
  }
  for (; idPtr < endPtr; idPtr += 4, valuePtr += 8) addToLane(lanesPtr, idPtr, 0, load<i64>(valuePtr));
  for (let group: u32 = 0; group < groups; group++) addToSum(statesPtr + (group << 4), laneTotal(lanesPtr, group));
}

/** Adds signed integers of `width` bytes to sums of `stateWidth`, which is more. */
export function sumWide(
  idsPtr: usize,
  rows: u32,
  valuesPtr: usize,
  width: u32,
  validityPtr: usize,
  statesPtr: usize,
  stateWidth: u32,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (isNull(validityPtr, row)) continue;
    const statePtr = statesPtr + load<u32>(idsPtr + (row << 2)) * stateWidth;
    const valuePtr = valuesPtr + row * width;
    const sign = u32(load<i32>(valuePtr + width - 4) >> 31);
    let carry: u64 = 0;
    for (let at: u32 = 0; at < stateWidth; at += 4, carry >>= 32) {
      carry += u64(load<u32>(statePtr + at)) + (at < width ? load<u32>(valuePtr + at) : sign);
      store<u32>(statePtr + at, u32(carry));
    }
  }
}

/** @inline */
function keepExtremesAs(
  idsPtr: usize,
  rows: u32,
  order: u32,
  width: u32,
  valuesPtr: usize,
  offsetsPtr: usize,
  first: u32,
  validityPtr: usize,
  wanted: i32,
  statesPtr: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (isNull(validityPtr, row)) continue;
    const statePtr = statesPtr + (load<u32>(idsPtr + (row << 2)) << 2);
    const kept = load<i32>(statePtr);
    if (
      kept < 0 ||
      compareValues(order, width, valuesPtr, offsetsPtr, first + row, valuesPtr, offsetsPtr, kept) == wanted
    ) {
      store<u32>(statePtr, first + row);
    }
  }
}

/**
 * Keeps each group's least value (`wanted` is -1) or greatest (1). The chunk's values are rows `first` and on of a
 * column that also has every value kept so far. The commonest types have loops of their own.
 */
export function keepExtremes(
  idsPtr: usize,
  rows: u32,
  order: u32,
  width: u32,
  valuesPtr: usize,
  offsetsPtr: usize,
  first: u32,
  validityPtr: usize,
  wanted: i32,
  statesPtr: usize,
): void {
  if (order == FLOAT) keepExtremesAs(idsPtr, rows, FLOAT, 8, valuesPtr, 0, first, validityPtr, wanted, statesPtr);
  else if (order == SIGNED && width == 4)
    keepExtremesAs(idsPtr, rows, SIGNED, 4, valuesPtr, 0, first, validityPtr, wanted, statesPtr);
  else if (order == SIGNED && width == 8)
    keepExtremesAs(idsPtr, rows, SIGNED, 8, valuesPtr, 0, first, validityPtr, wanted, statesPtr);
  else keepExtremesAs(idsPtr, rows, order, width, valuesPtr, offsetsPtr, first, validityPtr, wanted, statesPtr);
}

/** Writes a bitmap of the counts that are not 0. */
export function nonZeroCounts(countsPtr: usize, count: u32, outPtr: usize): void {
  memory.fill(outPtr, 0, (count + 7) >> 3);
  for (let i: u32 = 0; i < count; i++) {
    store<u8>(
      outPtr + (i >> 3),
      u32(load<u8>(outPtr + (i >> 3))) | (u32(load<u64>(countsPtr + (i << 3)) != 0) << (i & 7)),
    );
  }
}
