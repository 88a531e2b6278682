export { crossJoin, joinAsOf, joinRange } from './joins.js';
export type { AsOfOptions, CrossOptions, RangeOptions } from './options.js';
