export { filter } from './filter.js';
export type { Where } from './where.js';
