export { crc32 } from '../codecs/crc32';
