export type { Where } from './where.js';
