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
export { convertDecimals, convertFloats, convertIntegers, floatsToIntegers, integersToFloats } from './convert';
export { keepAccepted, keptRows } from './filter';
export { accumulateCounts, closeGroups, countIds, scatterRows } from './group';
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
export { fillNulls, joinDigits, orderFloats, orderIntegers, searchTree } from './route';
export { settleText, textWords } from './route-text';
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
