// How a query reads a source whose rows are elsewhere, such as a sharded table, without importing its code.
// The planner cuts off the steps that can run on each part of the source by itself, and merges what the parts answer.

import type { Schema } from 'apache-arrow/schema';
import type { Table } from 'apache-arrow/table';
import type { TableLike } from '../column/table/table-like.js';
import type { Scope } from '../engine/scope.js';
import type { Condition } from '../filter/where.js';
import type { JoinOptions } from '../join/options.js';
import type { Step } from './steps.js';

/** The key of the property under which such a source offers its {@link Remote}. */
export const REMOTE = Symbol.for('arrow-join.remote');

/** What reading a sharded table cost. The values are for diagnosis, and may change between releases. */
export interface Traffic {
  /** Requests to Durable Objects, as Cloudflare bills them. */
  requests: number;
  /** Round trips: the requests, and the calls for further pages within them. */
  calls: number;
  /** Bytes of Arrow sent to tablets, by the caller or by other tablets. */
  bytesSent: number;
  /** Bytes of Arrow that came back to the caller. */
  bytesReceived: number;
  /** Stored blocks that tablets read. */
  blocksRead: number;
}

/** A join whose left keys are columns of the source. A part needs only the right rows that its own keys could match. */
export interface KeyedJoin {
  /** Names in the source, and in the join's table. */
  readonly leftOn: readonly string[];
  readonly rightOn: readonly string[];
  readonly how?: JoinOptions['how'];
}

/** What every part of the source is to do. */
export interface RemoteRequest {
  /** Only rows that pass these matter, so other parts need not be asked. `steps` tests them too. */
  readonly conditions: readonly Condition[];
  /** The source's columns that `steps` reads. */
  readonly columns: readonly string[];
  /**
   * What to give `runShipped`. It survives `structuredClone`: besides JSON it may hold `undefined`, NaN, infinities,
   * bigints, Dates, Uint8Arrays and Maps. Each of its sources is a number: 0 for the part's rows, and from 1 for `tables`.
   * It may be run on any slices of the source, as long as each row is in exactly one.
   */
  readonly steps: Step;
  readonly tables: readonly Table[];
  /** For each table, its join, if that is on the source's own columns. */
  readonly joins: readonly (KeyedJoin | undefined)[];
  /** The source adds to this what it has spent, however its run ends. */
  readonly traffic: Traffic;
}

export interface Remote {
  readonly schema: Schema;
  /** Yields every part's answer, in any order. Leaving the loop stops the parts. */
  run(scope: Scope, request: RemoteRequest): AsyncIterable<TableLike>;
}

/** What `source` offers, if it is such a source. */
export function remoteOf(source: unknown): Remote | undefined {
  return (source as { [REMOTE]?: Remote } | null | undefined)?.[REMOTE];
}
