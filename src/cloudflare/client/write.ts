// The sender's side of an insert. Rows that fit one chunk take one write to each tablet. More are written a chunk at a
// time, hidden, and then committed.

import { pull } from '../../base/pull.js';
import type { TableLike } from '../../column/table/table-like.js';
import { decodeTable } from '../../io/ipc/bytes.js';
import { Repacker } from '../../io/ipc/repacker.js';
import { isStream, open } from '../../io/ipc/sources.js';
import { conform, inputOf, isBlank, readInput } from '../../memory-table/input.js';
import { inScope } from '../../memory-table/insert.js';
import { encodeBlocks, LEAST_ROW_BYTES } from '../protocol/blocks.js';
import { Call, inParallel, messageBytes } from '../protocol/call.js';
import { BASE, type Layout } from '../protocol/layout.js';
import { type Block, TurnedAway } from '../protocol/messages.js';
import type { TableLink } from './table-link.js';

/** The share of `maxMemory` that is routed at once. A chunk is held about five times over. */
const CHUNK_SHARE = 1 / 8;
const MAX_CHUNK_BYTES = 2 ** 23;
/** How long a failed insert waits for tablets to discard its blocks. They do so by themselves later. */
const ABANDON_MS = 1000;

/** One insert. */
export class Insert {
  readonly #call: Call;
  readonly #link: TableLink;
  readonly #id: string | null;
  readonly #retry: (seen: number) => Promise<Layout>;
  /** Every row sent so far is where this layout wants it, or was copied there. */
  #layout: Layout;
  #attempt: string | null = null;
  /** The tablets that may hold hidden blocks. */
  readonly #holders = new Set<string>();

  constructor(call: Call, link: TableLink, id: string | undefined) {
    this.#call = call;
    this.#link = link;
    // Quoting lets any string through SQLite unchanged.
    this.#id = id === undefined ? null : JSON.stringify(id);
    this.#retry = link.retrier(call);
    this.#layout = link.layout;
  }

  async run(rows: TableLike | AsyncIterable<TableLike>): Promise<void> {
    const { budget, output } = this.#call;
    const { schema } = this.#layout.empty;
    const blockBytes = Math.min(MAX_CHUNK_BYTES, budget.maxMemory * CHUNK_SHARE + 1);
    const chunks = new Repacker(budget, { blockRows: Math.ceil(blockBytes / LEAST_ROW_BYTES), blockBytes }, 'copy');
    try {
      for await (const table of pull(open((isStream(rows) ? rows : [rows]) as Iterable<TableLike>), budget)) {
        const read = inScope(budget, (scope) => readInput(scope, table, schema));
        if (isBlank(read)) continue;
        const { blocks } = conform(read, schema.fields, true);
        output.addRows(blocks.reduce((total, block) => total + block.rows, 0));
        for (const { batch } of chunks.push({ ...inputOf(schema, []), blocks })) {
          this.#attempt ??= crypto.randomUUID();
          await this.#send(batch);
        }
      }
      for (const { batch } of chunks.flush()) await this.#send(batch);
      await this.#commit();
    } catch (error) {
      await this.#abandon();
      throw error;
    }
  }

  /** Sends a chunk to every index. What is turned away goes again, by the layout that then holds. */
  async #send(chunk: TableLike): Promise<void> {
    let unsent = new Map(this.#layout.indexes.map(({ name }) => [name, (): TableLike => chunk]));
    for (;;) {
      const refused = new Map<string, Block[]>();
      for (const [name, rows] of unsent) {
        const blocks = await this.#sendTo(name, rows);
        if (blocks.length > 0) refused.set(name, blocks);
      }
      if (refused.size === 0) return;
      const known = this.#layout.indexes.length;
      await this.#reload();
      // A new index was filled from the base, so it lacks just what the base turned away.
      const missed = refused.get(BASE);
      if (missed) for (const { name } of this.#layout.indexes.slice(known)) refused.set(name, missed);
      const decode = (blocks: Block[]) => (): TableLike =>
        blocks.map(({ bytes }) => decodeTable(bytes, this.#call.budget));
      unsent = new Map([...refused].map(([name, blocks]) => [name, decode(blocks)]));
    }
  }

  /** Sends rows to the tablets of one index, and returns the blocks that were turned away. */
  async #sendTo(name: string, rows: () => TableLike): Promise<Block[]> {
    const index = this.#layout.index(name);
    const lease = this.#call.scope.child();
    const shares = index.split(lease, rows()).map(({ tablet, rows: part }) => {
      const blocks = encodeBlocks(lease, [part]);
      const size = messageBytes(
        blocks.map(({ bytes }) => bytes),
        "One tablet's share of the insert",
        'Use shorter rows.',
      );
      lease.hold(size, 'The insert');
      this.#call.count({ bytesSent: size });
      return { tablet: index.tablets[tablet], blocks };
    });
    const refused = new Set<string>();
    await inParallel(shares, async ({ tablet, blocks }) => {
      if (this.#attempt) this.#holders.add(tablet);
      if (!(await this.#write(tablet, blocks, this.#attempt === null))) refused.add(tablet);
    });
    lease.close();
    return shares.flatMap(({ tablet, blocks }) => (refused.has(tablet) ? blocks : []));
  }

  /** Returns whether the tablet took the write. */
  async #write(name: string, blocks: Block[], commit: boolean): Promise<boolean> {
    const write = { version: this.#layout.version, id: this.#id, attempt: this.#attempt, blocks, commit };
    try {
      const peakMemory = await this.#call.ask(this.#link.namespace, name, (tablet, terms) =>
        tablet.write(terms, write),
      );
      this.#call.count({ peakMemory });
      return true;
    } catch (error) {
      if (error instanceof TurnedAway) return false;
      throw error;
    }
  }

  /** Moves on to the next layout. Hidden blocks may have been copied to any tablet that is new in it. */
  async #reload(): Promise<void> {
    const tabletsOf = ({ indexes }: Layout): Set<string> => new Set(indexes.flatMap(({ tablets }) => tablets));
    const before = tabletsOf(this.#layout);
    this.#layout = await this.#retry(this.#layout.version);
    if (!this.#attempt) return;
    const now = tabletsOf(this.#layout);
    for (const name of now) if (!before.has(name)) this.#holders.add(name);
    for (const name of before) if (!now.has(name)) this.#holders.delete(name);
  }

  async #commit(): Promise<void> {
    while (this.#holders.size > 0) {
      await inParallel([...this.#holders], async (name) => {
        if (await this.#write(name, [], true)) this.#holders.delete(name);
      });
      if (this.#holders.size > 0) await this.#reload();
    }
  }

  async #abandon(): Promise<void> {
    this.#call.close();
    const call = new Call({ timeout: Math.min(ABANDON_MS, this.#call.budget.remaining) });
    const attempt = this.#attempt as string;
    await inParallel([...this.#holders], (name) =>
      call.ask(this.#link.namespace, name, (tablet) => tablet.abandon(attempt)).catch(() => {}),
    );
  }
}
