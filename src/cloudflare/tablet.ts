import { DurableObject } from 'cloudflare:workers';
import { Owner, type OwnerState } from './owner.js';
import type { Storage } from './platform.js';
import type { Change, Copy, CopyPosition, CursorStub, Page, Parcel, Ranging, Read, Release } from './protocol.js';
import { answer, type Reply, type StoredLayout, type Terms, unwrap, type Write } from './protocol.js';
import { Shard, type ShardState } from './shard.js';
import { StateRecord } from './state.js';

/** `DurableObject`, typed so that `DurableObjectNamespace<Tablet>` compiles with Cloudflare's types, and all else without. */
const Base = DurableObject as new (ctx: object, env: unknown) => { __DURABLE_OBJECT_BRAND: never };

/**
 * The Durable Object behind {@link ShardedTable}. Export it from your Worker and bind it, with SQLite storage.
 * One object owns each table's layout, and one holds each tablet. Its methods are not for calling directly.
 */
export class Tablet extends Base {
  readonly #record: StateRecord<OwnerState | ShardState>;
  readonly #owner: Owner;
  readonly #shard: Shard;

  /** Called by the runtime, never by you. */
  constructor(ctx: object, env: unknown) {
    super(ctx, env);
    const { storage } = ctx as { storage: Storage };
    this.#record = new StateRecord(storage);
    // An object's name decides which of the two is ever called.
    this.#owner = new Owner(storage, env as object, this.#record as StateRecord<OwnerState>);
    this.#shard = new Shard(storage, env as object, this.#record as StateRecord<ShardState>);
  }

  /** Called by the runtime, to finish an interrupted change or to discard what an insert left behind. */
  async alarm(): Promise<void> {
    await (this.#record.get()?.role === 'owner' ? this.#owner : this.#shard).alarm();
  }

  /** @internal */
  layout(terms: Terms, seen: number): Promise<Reply<StoredLayout | undefined>> {
    return answer(() => this.#owner.layout(terms, seen));
  }

  /** @internal */
  change(terms: Terms, change: Change): Promise<Reply<StoredLayout | undefined>> {
    return answer(() => this.#owner.change(terms, change));
  }

  /** @internal */
  cancel(token: string): Promise<Reply<void>> {
    return answer(() => this.#owner.cancel(token));
  }

  /** @internal */
  start(state: Pick<ShardState, 'version' | 'origin'>): Promise<Reply<void>> {
    return answer(() => this.#shard.start(state));
  }

  /** @internal Gives the most memory that it counted. */
  write(terms: Terms, write: Write): Promise<Reply<number>> {
    return answer(() => this.#shard.write(terms, write));
  }

  /** @internal */
  abandon(attempt: string): Promise<Reply<void>> {
    return answer(() => this.#shard.abandon(attempt));
  }

  /** @internal Gives the first page, and a cursor if there are more. */
  read(terms: Terms, read: Read): Promise<Reply<[Page, CursorStub?]>> {
    return answer(async (): Promise<[Page, CursorStub?]> => {
      const cursor = this.#shard.read(terms, read);
      const page = unwrap(await cursor.next());
      return page.done ? [page] : [page, cursor];
    });
  }

  /** @internal */
  size(version: number): Promise<Reply<{ numRows: number; byteLength: number }>> {
    return answer(() => this.#shard.size(version));
  }

  /** @internal */
  median(terms: Terms, ranging: Ranging): Promise<Reply<Ranging | undefined>> {
    return answer(() => this.#shard.median(terms, ranging));
  }

  /** @internal */
  copy(terms: Terms, step: Copy): Promise<Reply<CopyPosition | undefined>> {
    return answer(() => this.#shard.copy(terms, step));
  }

  /** @internal */
  receive(terms: Terms, parcel: Parcel): Promise<Reply<void>> {
    return answer(() => this.#shard.receive(terms, parcel));
  }

  /** @internal */
  release(release: Release): Promise<Reply<void>> {
    return answer(() => this.#shard.release(release));
  }
}
