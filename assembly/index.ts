export {
  appendCodes,
  appendViews,
  fillBytes,
  fillSequence,
  makeViews,
  measureUnionChild,
  measureViews,
  rebaseOffsets,
  rebaseUnionChild,
  rebaseWideOffsets,
} from './append';
export { andBits, appendBits, bitsToBytes, countBits } from './bits';
export { firstRepeat, insertDirect, insertKeys } from './build';
export { convertDecimals, convertFloats, convertIntegers, floatsToIntegers, integersToFloats } from './convert';
export { keepAccepted, keptRows } from './filter';
export { accumulateCounts, closeGroups, countIds, placeRows, scatterValues } from './group';
export { hashBytes } from './hash';
export {
  addDigit,
  canonicalFloats,
  confirmBytes,
  longestRow,
  packField,
  packText,
  widenRange,
  zeroNulls,
} from './keys';
export { countMisses, countPairs, expandPairs, keepMarked, markIds, seekPair, selectRows, shiftRows } from './pairs';
export { countRuns, findRuns, insertRuns, partitionKeys, partitionRows, restoreOrder } from './partition';
export { findDirect, findKeys } from './probe';
export { fillNulls, joinDigits, orderFloats, orderIntegers, searchTree } from './route';
export { settleText, textWords } from './route-text';
export { clearedBytes, openTable, scratchBytes, tableBytes, tableRepeats } from './table';
export {
  fixedListIndices,
  listIndices,
  maskIndices,
  takeBits,
  takeBytes,
  takeOffsets,
  takeUnionTypes,
  takeValues,
  unionIndices,
} from './take';
