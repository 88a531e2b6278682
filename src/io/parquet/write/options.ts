import type { Limits } from '../../../base/limits.js';

/** The options of `writeParquet`. */
export interface WriteParquetOptions extends Limits {
  /** How pages are compressed. Default `'snappy'`. */
  compression?: 'snappy' | 'gzip' | 'none';
  /** The most rows in one row group. */
  rowGroupRows?: number;
}
