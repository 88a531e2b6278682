export { Deadline } from './deadline.js';
export { ArrowJoinError, type ErrorCode } from './errors.js';
export type { Limits } from './limits.js';
