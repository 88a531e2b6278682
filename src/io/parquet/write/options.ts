import { LIMIT_RULES, type Limits } from '../../../base/limits.js';
import { COUNT, oneOf, type Rules } from '../../../base/options.js';

/** The options of `writeParquet`. */
export interface WriteParquetOptions extends Limits {
  /** How pages are compressed. Default `'snappy'`. */
  compression?: 'snappy' | 'none';
  /** The most rows in one row group. Default 131,072. Wide rows, or a small `maxMemory`, make shorter groups. */
  rowGroupRows?: number;
}

/** A function, so that bundlers drop the rules from a program that only reads. */
export const writeRules = (): Rules => ({ compression: oneOf('snappy', 'none'), rowGroupRows: COUNT, ...LIMIT_RULES });
