export { collect } from './arrow/collect.js';
export type { ArrowLike, Column, TableLike } from './arrow/input.js';
export { toRows } from './arrow/to-rows.js';
export { toTable } from './arrow/to-table.js';
export { Deadline } from './deadline.js';
export { ArrowJoinError, type ErrorCode } from './errors.js';
export type { Limits } from './limits.js';
