export { andBits, appendBits, bitsToBytes, countBits } from './bits';
