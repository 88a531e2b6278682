// docs/sources.md reads the same files and bucket as docs/parquet.md.
export { default } from './parquet.js';
