export type { WriteParquetOptions } from './options.js';
export { writeParquet } from './write.js';
