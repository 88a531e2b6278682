// The entry `arrow-join/core`: what needs no WebAssembly module but the core one. wrangler uploads every module that
// an entry could import, used or not, so this one keeps a Worker smaller than `arrow-join` does.
//
// A bundler lays files out in the order that it meets them, and like code compresses better side by side.
// biome-ignore-all lint/correctness/noUnusedImports: these are here only to be met first.
import {} from 'apache-arrow/table';
import {} from './column/arrow/share.js';
import {} from './column/table/source.js';
import {} from './types/widen.js';

export { Deadline } from './base/deadline.js';
export { ArrowJoinError, type ErrorCode } from './base/errors.js';
export type { Limits } from './base/limits.js';
export { toRows } from './column/plain/to-rows.js';
export * from './column/recycle.js';
export { collect } from './column/table/collect.js';
export type { ArrowLike, Column, TableLike } from './column/table/table-like.js';
export { take } from './column/table/take-rows.js';
export { toTable } from './column/table/to-table.js';
export { isIn } from './join/is-in.js';
export { join } from './join/join.js';
export { joinAsync } from './join/join-async.js';
export { JoinIndex } from './join/join-index.js';
export { joinIndices } from './join/join-indices.js';
export { joinStream } from './join/join-stream.js';
export type { JoinOptions, JoinStats } from './join/options.js';
export * from './join/rows/index.js';
export type { TypeLike } from './types/type-like.js';
