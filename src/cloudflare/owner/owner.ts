// The one durable owner of a table's layout, which carries out every change to it.
//
//   begin     note the change, and set an alarm              a crash from here on undoes it
//   copy      make the new tablets, and fill them from the old, which stop taking writes
//   decide    note the new layout                            a crash from here on finishes it
//   release   tell the old tablets, which now turn away older layouts
//   publish   hand out the new layout
//
// Publishing comes last, so that no tablet serves the old layout once a write has gone by the new one.
import { Budget } from '../../base/budget.js';
import { ArrowJoinError, fail, show } from '../../base/errors.js';
import { Call, inParallel } from '../protocol/call.js';
import type { Change, CopyPosition, Release, StoredLayout, Terms } from '../protocol/messages.js';
import { type Address, findNamespace, type Storage } from '../protocol/platform.js';
import type { StateRecord } from '../protocol/state-record.js';
import { type ChangePlan, planChange } from './change-plan.js';

/** How long a change waits for one step of a tablet, whatever its deadline. */
const STEP_PATIENCE_MS = 60_000;
/** How long one try at ending a change waits for a tablet. Inserts that were turned away wait as long. */
const RELEASE_PATIENCE_MS = 10_000;
/** How soon an interrupted change is taken up, if no caller comes first. */
const RECOVERY_MS = 5000;
/** The tablets copied at once. They may share one isolate's memory. */
const PARALLEL_COPIES = 3;
/** A row of SQLite may have 2 MB, and holds two layouts during a change. */
const MAX_LAYOUT_BYTES = 800_000;

interface Pending {
  readonly sources: readonly string[];
  readonly targets: readonly string[];
  /** Whether the sources leave the table. */
  readonly retire: boolean;
  /** The new layout once it is decided, or null for none. */
  readonly next?: StoredLayout | null;
}

/** What an owner stores. */
export interface OwnerState {
  readonly role: 'owner';
  readonly address: Address;
  /** The number of the latest change, finished or not. */
  readonly change: number;
  readonly layout?: StoredLayout;
  readonly pending?: Pending;
}

/** The part of a Tablet object that owns a layout. */
export class Owner {
  readonly #storage: Storage;
  readonly #env: object;
  readonly #record: StateRecord<OwnerState>;
  /** Settles when the change under way has ended, however it ends. */
  #running: Promise<void> | undefined;
  readonly #cancels = new Map<string, AbortController>();

  constructor(storage: Storage, env: object, record: StateRecord<OwnerState>) {
    this.#storage = storage;
    this.#env = env;
    this.#record = record;
  }

  /** The layout. A caller who has version `seen` already, or finds the table being made or dropped, waits for the change. */
  async layout(terms: Terms, seen: number): Promise<StoredLayout | undefined> {
    const { layout, pending } = this.#record.get() ?? {};
    if (pending && (!layout || layout.version <= seen || pending.next === null)) {
      if (!this.#running) this.#alone(() => this.#finish()).catch(() => {});
      await new Budget(terms).wait(this.#running);
    }
    const now = this.#record.get();
    return now?.pending?.next === null ? undefined : now?.layout;
  }

  /** Carries out a change, after any that came before it. */
  async change(terms: Terms, change: Change): Promise<StoredLayout | undefined> {
    const controller = new AbortController();
    const call = new Call({ ...terms, signal: controller.signal }, STEP_PATIENCE_MS);
    this.#cancels.set(change.token, controller);
    try {
      while (this.#running) await call.budget.wait(this.#running);
      return await this.#alone(async () => {
        await this.#finish();
        try {
          await this.#prepare(call, change);
        } catch (error) {
          call.close();
          await this.#finish().catch(() => {});
          throw error;
        }
        await this.#finish();
        return this.#record.get()?.layout;
      });
    } finally {
      this.#cancels.delete(change.token);
    }
  }

  /** Undoes a change that is not yet decided. */
  cancel(token: string): void {
    this.#cancels.get(token)?.abort(new ArrowJoinError('FETCH_FAILED', 'The change was cancelled.'));
  }

  /** Takes up a change that was interrupted, and keeps trying until it has ended. */
  async alarm(): Promise<void> {
    if (!this.#running) await this.#alone(() => this.#finish()).catch(() => {});
    if (this.#record.get()?.pending) await this.#storage.setAlarm(Date.now() + RECOVERY_MS);
  }

  #alone<T>(job: () => Promise<T>): Promise<T> {
    const result = job();
    const end = (): void => {
      this.#running = undefined;
    };
    this.#running = result.then(end, end);
    return result;
  }

  /** Begins, copies and decides. */
  async #prepare(call: Call, change: Change): Promise<void> {
    const namespace = findNamespace(this.#env, change.owner);
    const before = this.#record.get();
    const number = (before?.change ?? 0) + 1;
    const plan: ChangePlan = await planChange(call, namespace, change, before?.layout, number);
    const { next, sources, targets, retire, copy } = plan;
    if (new TextEncoder().encode(JSON.stringify(next)).length > MAX_LAYOUT_BYTES) {
      fail(
        'LIMIT_EXCEEDED',
        `The schema and boundaries of ${show(change.table)} would pass ${MAX_LAYOUT_BYTES} bytes.`,
      );
    }
    const state: OwnerState = { role: 'owner', address: change.owner, change: number, layout: before?.layout };
    this.#record.set({ ...state, pending: { sources, targets, retire } });
    await this.#storage.setAlarm(Date.now() + RECOVERY_MS);

    const start = { version: next?.version ?? 0, origin: plan.origin };
    await inParallel(targets, (name) => call.ask(namespace, name, (tablet) => tablet.start(start)));
    const copyAll = async (name: string, index: number): Promise<void> => {
      const step = { ...(copy as NonNullable<typeof copy>), change: number, owner: change.owner, targets };
      const source = retire ? undefined : index;
      for (let position: CopyPosition | undefined = { block: 0, insert: 0, attempt: 0 }; position; ) {
        const after: CopyPosition = position;
        position = await call.ask(namespace, name, (tablet, terms) => tablet.copy(terms, { ...step, source, after }));
      }
    };
    if (copy) await inParallel(sources, copyAll, PARALLEL_COPIES);
    call.budget.check();
    this.#record.set({ ...state, pending: { sources, targets, retire, next } });
  }

  /** Releases and publishes a decided change, and undoes any other. It may be repeated. */
  async #finish(): Promise<void> {
    const state = this.#record.get();
    if (!state?.pending) return;
    const { change, pending } = state;
    const { next, retire } = pending;
    const decided = next !== undefined;
    const releases = [
      ...pending.sources.map((name): [string, Release] => [
        name,
        decided ? { change, version: next?.version, retire } : { change },
      ]),
      ...(decided ? [] : pending.targets).map((name): [string, Release] => [name, { change, retire: true }]),
    ];
    const namespace = findNamespace(this.#env, state.address);
    const call = new Call(undefined, RELEASE_PATIENCE_MS);
    // One tablet that does not answer must not keep the others waiting for theirs.
    const failures: unknown[] = [];
    await inParallel(releases, ([name, release]) =>
      call.ask(namespace, name, (tablet) => tablet.release(release)).catch((error) => failures.push(error)),
    );
    if (failures.length > 0) throw failures[0];
    const layout = decided ? next : state.layout;
    if (!layout) return this.#record.erase();
    this.#record.set({ ...state, layout, pending: undefined });
    await this.#storage.deleteAlarm();
  }
}
