export {
  floatArithmetic,
  narrowArithmetic,
  narrowIntegers,
  resizeIntegers,
  roundFloats,
  scaledToFloats,
} from '../arithmetic/narrow';
export { wideArithmetic } from '../arithmetic/wide';
export {
  countByGroup,
  countInLanes,
  keepExtremes,
  nonZeroCounts,
  sumFloats,
  sumInLanes,
  sumNarrow,
  sumWide,
} from '../group/accumulate';
export { hashRecords, internKeys, internOrdinals, moveSlots } from '../group/intern';
export { commonLength, recallText, rememberText, textCacheBytes } from '../group/recent-text';
export { chooseRows, combineBools, compareColumns, invertBits } from '../query/compare';
export { lowerAscii, trimText } from '../query/text';
export { truncateTimes } from '../query/time';
