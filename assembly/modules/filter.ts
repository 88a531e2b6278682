export { dropFailed, keepHits, listKept } from '../filter/bitmaps';
export { markCodes, markEqualBytes, markFloatRange, markRange32, markRange64, markRange128 } from '../filter/compare';
export { markAccepted } from '../filter/value-set';
