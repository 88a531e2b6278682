// What crosses between callers, tablets and a table's owner. Only plain data does, so errors travel as values.

import { ArrowJoinError, type ErrorCode } from '../../base/errors.js';
import type { JoinOptions, NamingOptions } from '../../join/options.js';
import type { Address } from './platform.js';

/** What is left of the caller's limits. */
export interface Terms {
  readonly timeout: number;
  readonly maxMemory: number;
}

/** A tablet turns a caller away if its layout is stale, or if it wants to write while the tablet is being copied. */
export class TurnedAway extends Error {}

/** The answer to any call. */
export type Reply<T> = { value: T } | { code: ErrorCode; message: string } | { turnedAway: true };

/** Runs the body of a call, and gives its result or its error as a reply. */
export async function answer<T>(body: () => T | Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await body() };
  } catch (error) {
    if (error instanceof TurnedAway) return { turnedAway: true };
    if (error instanceof ArrowJoinError) return { code: error.code, message: error.message };
    throw error;
  }
}

/** The reverse of {@link answer}. */
export function unwrap<T>(reply: Reply<T>): T {
  if ('value' in reply) return reply.value;
  throw 'code' in reply ? new ArrowJoinError(reply.code, reply.message) : new TurnedAway();
}

/** Key columns, and the JSON of a RangeRouter over them. */
export interface Ranging {
  readonly keys: readonly string[];
  readonly ranges: unknown;
}

/** One index of a {@link StoredLayout}. */
export interface StoredIndex extends Ranging {
  readonly name: string;
  /** The name of the object that holds each range. */
  readonly tablets: readonly string[];
  /** How the base was ranged when this index was filled from it. See `Ledger`. */
  readonly origin?: Ranging;
}

/** A table's schema, indexes and ranges. */
export interface StoredLayout {
  /** Tells this table from an earlier or later one of the same name. */
  readonly uid: string;
  readonly version: number;
  /** An IPC stream with no rows, in base64. */
  readonly schema: string;
  /** The base comes first. */
  readonly indexes: readonly StoredIndex[];
}

/** An IPC stream that stands alone. */
export interface Block {
  readonly bytes: Uint8Array;
  readonly rows: number;
}

/** A tablet's share of an insert. */
export interface Write {
  readonly version: number;
  readonly id: string | null;
  /** Names an insert that takes several writes. Its blocks are hidden until one of them commits. */
  readonly attempt: string | null;
  readonly blocks: readonly Block[];
  readonly commit: boolean;
}

/** Some columns of a tablet's rows, or of those within one range. */
export interface Selection {
  readonly columns?: readonly string[];
  readonly within?: Ranging & { readonly range: number };
}

/** The part of another sharded table that a tablet fetches for itself. */
export interface RemoteSide extends Required<Selection> {
  readonly table: string;
  readonly owner: Address;
  readonly layout: StoredLayout;
  readonly index: string;
}

/** The options of a join that decide its rows. */
export type JoinShape = Pick<JoinOptions, 'how' | 'nullsEqual'> &
  NamingOptions & {
    leftOn: string[];
    rightOn: string[];
  };

/** A scan of a tablet, or a join beside it. */
export interface Read extends Selection {
  readonly version: number;
  readonly join?: {
    readonly shape: JoinShape;
    /** One block at least. With `remote`, it has only the schema. */
    readonly right: readonly Uint8Array[];
    readonly remote?: RemoteSide;
  };
}

/** What a call on a sharded table cost. The values are for diagnosis, and may change between releases. */
export interface ShardStats {
  /** Requests to Durable Objects, as Cloudflare bills them. */
  requests: number;
  /** Round trips: the requests, and the calls for further pages within them. */
  calls: number;
  /** Bytes of Arrow sent to tablets, by the caller or by other tablets. */
  bytesSent: number;
  /** Bytes of Arrow that came back to the caller. */
  bytesReceived: number;
  /** The most bytes that the caller, or any one tablet, counted against `maxMemory`. */
  peakMemory: number;
}

/** The next blocks of a read. */
export interface Page {
  readonly blocks: readonly Uint8Array[];
  readonly done: boolean;
  /** What the tablet has spent so far. */
  readonly stats: ShardStats;
}

/** The rest of a read. Disposing of it ends the read. */
export interface CursorStub extends Disposable {
  next(): Promise<Reply<Page>>;
}

/** How far the copy of a tablet has come: the last row taken from each of its tables. */
export interface CopyPosition {
  readonly block: number;
  readonly insert: number;
  readonly attempt: number;
}

/** One step of copying a tablet into new ones. The first step stops its writes. */
export interface Copy extends Ranging {
  readonly change: number;
  readonly owner: Address;
  readonly targets: readonly string[];
  /** In an index build, this tablet's number in the base. */
  readonly source?: number;
  readonly after: CopyPosition;
}

/** What one step of a copy gives a new tablet. */
export interface Parcel {
  readonly blocks: readonly (Block & { readonly attempt: string | null })[];
  readonly inserts: readonly { readonly id: string; readonly source: number }[];
  readonly attempts: readonly { readonly attempt: string; readonly id: string | null; readonly expires: number }[];
}

/** Ends a change for a tablet that it copied or made. */
export interface Release {
  readonly change: number;
  /** The oldest layout that the tablet still serves. */
  readonly version?: number;
  /** The tablet is no longer part of the table. */
  readonly retire?: boolean;
}

/** A change of layout, which the owner carries out. */
export type Change = { readonly owner: Address; readonly table: string; readonly token: string } & (
  | { readonly kind: 'create'; readonly schema: string; readonly base: Ranging }
  | { readonly kind: 'addIndex'; readonly uid: string; readonly name: string; readonly ranging: Ranging }
  | { readonly kind: 'split'; readonly uid: string; readonly index: string; readonly tablet: number }
  | { readonly kind: 'drop'; readonly uid: string }
);

/** The methods of the Durable Object, as its callers see them. */
export interface TabletStub {
  layout(terms: Terms, seen: number): Promise<Reply<StoredLayout | undefined>>;
  change(terms: Terms, change: Change): Promise<Reply<StoredLayout | undefined>>;
  cancel(token: string): Promise<Reply<void>>;
  start(start: { version: number; origin?: Ranging }): Promise<Reply<void>>;
  write(terms: Terms, write: Write): Promise<Reply<number>>;
  abandon(attempt: string): Promise<Reply<void>>;
  read(terms: Terms, read: Read): Promise<Reply<[Page, CursorStub?]>>;
  size(version: number): Promise<Reply<{ numRows: number; byteLength: number }>>;
  median(terms: Terms, ranging: Ranging): Promise<Reply<Ranging | undefined>>;
  copy(terms: Terms, step: Copy): Promise<Reply<CopyPosition | undefined>>;
  receive(terms: Terms, parcel: Parcel): Promise<Reply<void>>;
  release(release: Release): Promise<Reply<void>>;
}
