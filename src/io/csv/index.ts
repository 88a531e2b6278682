export type { CsvOptions, WriteCsvOptions } from './options.js';
export { type CsvSource, readCsv, scanCsv } from './read.js';
export { writeCsv } from './write.js';
