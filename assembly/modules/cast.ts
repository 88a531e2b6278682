export {
  bytesToBools,
  checkUtf8,
  fixSize,
  parseBools,
  parseUuids,
  printBools,
  printUuids,
} from '../cast/bytes';
export { parseDecimals, printDecimals, rescaleSmall, smallDecimalsToDoubles } from '../cast/decimals';
export { parseFloats, printFloats } from '../cast/floats';
export { closeGap, firstLost } from '../cast/rows';
export { parseTimes, printTimes } from '../cast/times';
