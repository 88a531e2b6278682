export type { NamespaceLike } from './platform.js';
export type { ShardStats } from './protocol.js';
export { ShardedTable, type ShardOptions, type TabletInfo } from './sharded-table.js';
export { Tablet } from './tablet.js';
