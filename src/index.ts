// This comes first, because it sets the order of a bundle.
export * from './core.js';

// The rest of the main entry. Most of it needs WebAssembly modules of its own.

export { cast } from './column/cast/cast.js';
export * from './filter/index.js';
export * from './join/ordered/index.js';
export { MemoryTable, type MemoryTableOptions, type MemoryTableWriter } from './memory-table/memory-table.js';
export { RangeRouter } from './route/range-router.js';
export { type KeyExpression, TabletRouter } from './route/tablet-router.js';
