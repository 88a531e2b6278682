export { ShardedTable, type ShardOptions, type TabletInfo } from './client/sharded-table.js';
export { Tablet } from './durable-object.js';
export type { ShardStats } from './protocol/messages.js';
export type { NamespaceLike } from './protocol/platform.js';
