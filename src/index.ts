export { collect } from './arrow/collect.js';
export type { ArrowLike, Column, TableLike } from './arrow/input.js';
export { toRows } from './arrow/to-rows.js';
export { toTable } from './arrow/to-table.js';
export { Deadline } from './deadline.js';
export { ArrowJoinError, type ErrorCode } from './errors.js';
export type { Limits } from './limits.js';
export { RangeRouter } from './route/range-router.js';
export { type KeyExpression, TabletRouter } from './route/tablet-router.js';
