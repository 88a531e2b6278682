export { addToWords, readFrontCoded, readPlainBytes, sumLengths } from '../parquet/bytes';
export { fillRange, fromInt96, fromIntervals, joinStreams, resizeIntegers, reverseIntegers } from '../parquet/convert';
export { readDeltas, startDeltas } from '../parquet/delta';
export { readHybrid, unpackBooleans } from '../parquet/hybrid';
export { countEqual, findSlots, packEqual, spread } from '../parquet/levels';
