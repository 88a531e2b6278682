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
  keepExtremes,
  nonZeroCounts,
  sumFloats,
  sumInLanes,
  sumNarrow,
  sumWide,
} from '../group/accumulate';
export { hashRecords, internKeys, internOrdinals, moveSlots } from '../group/intern';
export { recallText, rememberText } from '../group/recent-text';
export { chooseRows, combineBools, compareColumns, invertBits } from '../query/compare';
export { lowerAscii, trimText } from '../query/text';
export { truncateTimes } from '../query/time';
