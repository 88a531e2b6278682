export { joinRows } from './join-rows.js';
export { RowIndex } from './row-index.js';
export type { JoinRowsOptions, RowKey } from './types.js';
