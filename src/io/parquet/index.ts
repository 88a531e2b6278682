export type { Where } from '../../filter/where.js';
export { type BucketLike, type ListR2Options, listR2, r2Source } from '../sources/r2.js';
export { type ListS3Options, listS3 } from '../sources/s3.js';
export type { ByteSource, Source } from '../sources/types.js';
export { FooterCache } from './cache.js';
export type { Dataset, ScanOptions } from './dataset.js';
export type { DatasetJoinOptions } from './join.js';
export { type OpenOptions, openDataset } from './open.js';
export type { ScanStats } from './scan/scan.js';
