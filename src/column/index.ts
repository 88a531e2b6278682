export type { TypeLike } from '../types/type-like.js';
export { cast } from './cast/cast.js';
export { toRows } from './plain/to-rows.js';
export { collect } from './table/collect.js';
export type { ArrowLike, Column, TableLike } from './table/table-like.js';
export { take } from './table/take-rows.js';
export { toTable } from './table/to-table.js';
