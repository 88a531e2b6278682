// The part of a Tablet object that holds one range of one index.

import { Budget } from '../../base/budget.js';
import { fail } from '../../base/errors.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import { decodeBlock, encodeBlocks, totalBytes } from '../protocol/blocks.js';
import { Call } from '../protocol/call.js';
import { Splitter } from '../protocol/layout.js';
import type { Block, Copy, CopyPosition, Parcel, Ranging, Read, Release, Terms, Write } from '../protocol/messages.js';
import { TurnedAway } from '../protocol/messages.js';
import type { Storage } from '../protocol/platform.js';
import type { StateRecord } from '../protocol/state-record.js';
import { BlockStore } from './block-store.js';
import { copyStep, findMedian } from './copy.js';
import { Cursor } from './cursor.js';
import { Ledger, WHOLE } from './ledger.js';
import { serveRead } from './serve-read.js';
import { Snapshot } from './snapshot.js';

/** How long the hidden blocks of an insert with no deadline outlive its last write. */
const ATTEMPT_MS = 24 * 3_600_000;
/** How soon work that had to be put off is tried again. */
const LATER_MS = 60_000;

/** What a tablet stores about itself. */
export interface TabletState {
  readonly role: 'shard';
  /** The oldest layout that it serves. */
  readonly version: number;
  readonly origin?: Ranging;
  /** The change that is copying it. It takes no writes meanwhile. */
  readonly frozen?: number;
  /** The last change that has ended for it. A late message from that one is ignored. */
  readonly released?: number;
  /** It has left the table, and is erased when its last read ends. */
  readonly retired?: boolean;
}

/** One tablet's rows, and the rules for reaching them. */
export class TabletServer {
  readonly #storage: Storage;
  readonly #env: object;
  readonly #record: StateRecord<TabletState>;
  readonly #blocks: BlockStore;
  readonly #ledger: Ledger;
  /** The reads that are using blocks. */
  #readers = 0;

  constructor(storage: Storage, env: object, record: StateRecord<TabletState>) {
    this.#storage = storage;
    this.#env = env;
    this.#record = record;
    this.#blocks = new BlockStore(storage);
    this.#ledger = new Ledger(storage);
  }

  start({ version, origin }: Pick<TabletState, 'version' | 'origin'>): void {
    this.#storage.transactionSync(() => {
      this.#blocks.create();
      this.#ledger.create();
      this.#record.set({ role: 'shard', version, origin });
    });
  }

  /** Takes a share of an insert, in one transaction. */
  async write(terms: Terms, { version, id, attempt, blocks, commit }: Write): Promise<number> {
    const { origin } = this.#admit(version, true);
    const scope = new Context(terms);
    const { budget } = scope;
    budget.check();
    scope.hold(totalBytes(blocks.map(({ bytes }) => bytes)), 'The insert');
    const sources = this.#ledger.sources(id);
    if (sources.includes(WHOLE)) return budget.peak;
    if (attempt && (this.#ledger.expiry(attempt) ?? Infinity) <= Date.now()) {
      fail('TIMEOUT_EXCEEDED', 'A tablet gave up waiting for the rest of the insert, and discarded its part.');
    }
    const missing = origin && sources.length > 0 ? withoutSources(scope, blocks, origin, sources) : blocks;
    const expires = Date.now() + Math.min(terms.timeout, ATTEMPT_MS);
    this.#storage.transactionSync(() => {
      for (const block of missing) this.#blocks.add(block, attempt);
      if (commit) this.#commit(attempt, id);
      else this.#ledger.setAttempt({ attempt: attempt as string, id, expires });
      this.#squash(commit ? null : attempt);
      budget.check();
    });
    if (!commit) await this.#wakeBy(expires);
    return budget.peak;
  }

  /** Discards the blocks of an insert that failed. */
  abandon(attempt: string): void {
    this.#admit(Infinity, true);
    this.#storage.transactionSync(() => this.#discard(attempt));
  }

  /** Starts a read of the rows that are committed now. */
  read(terms: Terms, read: Read): Cursor {
    this.#admit(read.version);
    const call = new Call(terms);
    const output = serveRead(call, this.#env, read, new Snapshot(this.#blocks));
    this.#readers++;
    return new Cursor(call, output, () => {
      this.#readers--;
      // If this fails, the alarm is still set.
      this.#eraseIfRetired().catch(() => {});
    });
  }

  size(version: number): { numRows: number; byteLength: number } {
    this.#admit(version);
    const entries = this.#blocks.list();
    const total = (key: 'rows' | 'size'): number => entries.reduce((sum, entry) => sum + entry[key], 0);
    return { numRows: total('rows'), byteLength: total('size') };
  }

  median(terms: Terms, ranging: Ranging): Ranging | undefined {
    this.#admit(Infinity);
    return findMedian(new Context(terms), this.#blocks, ranging);
  }

  /** Stops writes, and copies the next few blocks. Returns where to go on from, unless that was all. */
  copy(terms: Terms, step: Copy): Promise<CopyPosition | undefined> {
    const state = this.#admit(Infinity);
    if (step.change <= (state.released ?? 0)) throw new TurnedAway();
    if (state.frozen !== step.change) this.#record.set({ ...state, frozen: step.change });
    return copyStep(new Call(terms), this.#env, this.#blocks, this.#ledger, step);
  }

  /** Stores what a copy sends. */
  async receive(terms: Terms, { blocks, inserts, attempts }: Parcel): Promise<void> {
    this.#admit(Infinity);
    new Budget(terms).check();
    this.#storage.transactionSync(() => {
      for (const block of blocks) this.#blocks.add(block, block.attempt);
      for (const { id, source } of inserts) this.#ledger.addInsert(id, source);
      for (const attempt of attempts) this.#ledger.setAttempt(attempt);
      for (const { attempt } of [...blocks, ...attempts]) {
        // Another tablet that is being copied here may have given it up.
        if (attempt && this.#ledger.expiry(attempt) === 0) this.#blocks.discard(attempt);
      }
      this.#squash(null);
    });
    if (attempts.length > 0) await this.#wakeBy(Date.now() + LATER_MS);
  }

  async release({ change, version, retire }: Release): Promise<void> {
    const state = this.#record.get();
    if (!state || change <= (state.released ?? 0)) return;
    this.#record.set({
      ...state,
      version: version ?? state.version,
      frozen: undefined,
      released: change,
      retired: retire,
    });
    if (retire) await this.#wakeBy(Date.now() + LATER_MS);
    await this.#eraseIfRetired();
  }

  /** Discards the inserts whose time has run out, and erases a retired tablet. */
  async alarm(): Promise<void> {
    await this.#eraseIfRetired();
    const state = this.#record.get();
    if (!state) return;
    if (state.frozen || state.retired) return this.#storage.setAlarm(Date.now() + LATER_MS);
    for (const { attempt, expires } of this.#ledger.liveAttempts()) {
      if (expires > Date.now()) return this.#storage.setAlarm(expires);
      this.#storage.transactionSync(() => this.#discard(attempt));
    }
  }

  #admit(version: number, writing = false): TabletState {
    const state = this.#record.get();
    if (!state || state.retired || version < state.version || (writing && state.frozen)) throw new TurnedAway();
    return state;
  }

  #commit(attempt: string | null, id: string | null): void {
    if (attempt) this.#blocks.commit(attempt);
    if (id !== null) this.#ledger.addInsert(id, WHOLE);
    for (const other of this.#ledger.removeAttempts(attempt, id)) this.#blocks.discard(other);
  }

  #discard(attempt: string): void {
    this.#blocks.discard(attempt);
    this.#ledger.setAttempt({ attempt, id: null, expires: 0 });
  }

  #squash(attempt: string | null): void {
    if (attempt || this.#readers === 0) this.#blocks.squash(attempt);
  }

  async #wakeBy(time: number): Promise<void> {
    if (time < ((await this.#storage.getAlarm()) ?? Infinity)) await this.#storage.setAlarm(time);
  }

  async #eraseIfRetired(): Promise<void> {
    if (this.#readers === 0 && this.#record.get()?.retired) await this.#record.erase();
  }
}

/** The rows of `blocks` that did not belong to any of the base tablets `sources`. */
function withoutSources(outer: Scope, blocks: readonly Block[], origin: Ranging, sources: number[]): Block[] {
  const splitter = new Splitter(origin);
  const scope = outer.child();
  return blocks.flatMap(({ bytes }) => {
    const parts = splitter.split(scope, decodeBlock(scope, bytes)).filter(({ tablet }) => !sources.includes(tablet));
    const missing = encodeBlocks(
      scope,
      parts.map(({ rows }) => rows),
    );
    scope.close();
    return missing;
  });
}
