export type { WriteParquetOptions } from './options.js';
