// The examples of docs/csv.md save files too.
export { default } from './writing-parquet.js';
