import type { Schema } from 'apache-arrow/schema';
import type { Scalar } from '../../column/plain/scalars.js';
import type { DataFile } from '../sources/file.js';
import type { FooterCache } from './cache.js';
import type { Footer } from './footer.js';

/** A file whose footer has been read. */
export interface OpenFile {
  readonly file: DataFile;
  readonly footer: Footer;
}

/** A file of a dataset. */
export interface Member extends OpenFile {
  /** The values of columns that its folders give and it doesn't store, in the dataset's types. */
  readonly constants: ReadonlyMap<string, Scalar>;
}

/** All that a dataset knows. */
export interface Contents {
  readonly schema: Schema;
  readonly members: readonly Member[];
  readonly concurrency: number;
  readonly retries: number | undefined;
  readonly idleTimeout: number | undefined;
  readonly cache: FooterCache | undefined;
  /** Whether bounds, page indexes and Bloom filters are believed. */
  readonly statistics: boolean;
}
