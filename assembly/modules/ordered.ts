export { keepNearer, keepWithin, neighbours } from '../join/ordered/as-of';
export { crossPairs } from '../join/ordered/cross';
export {
  anyOverlap,
  countOverlaps,
  fitRows,
  linkNodes,
  listMatches,
  listOverlaps,
  orderMatches,
  pairWords,
  rankEnds,
} from '../join/ordered/range';
export { anyBefore, countBuckets, mergeKeys, searchBack, searchBuckets } from '../join/ordered/search';
export {
  dropEmpty,
  findRanks,
  floatWords,
  leadingWords,
  numberGroups,
  packWords,
  placeByGroup,
  rankWords,
  reverseIntegers,
  splitNumbers,
  widenWords,
} from '../join/ordered/words';
export { orderIntegers } from '../keys/order';
