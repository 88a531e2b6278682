export { keepNearer, keepWithin, neighbours } from '../join/ordered/as-of';
export { crossPairs } from '../join/ordered/cross';
export { mergeKeys } from '../join/ordered/merge';
export {
  anyOverlap,
  countOverlaps,
  fitRows,
  linkNodes,
  listOverlaps,
  overlapPairs,
  pairWords,
  rankEnds,
} from '../join/ordered/range';
export {
  dropEmpty,
  findRanks,
  floatWords,
  leadingWords,
  numberGroups,
  packWords,
  rankWords,
  reverseIntegers,
  splitNumbers,
  widenWords,
} from '../join/ordered/words';
export { orderIntegers } from '../keys/order';
