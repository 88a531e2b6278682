// An object's blocks. Their bytes have a table of their own, so that a commit does not write them again.
//
// A block is committed, or else hidden under a label in its `attempt` column: that of an unfinished insert, of a delete
// or upsert that is half way, or REPLACED.
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { BLOCK_BYTES, decodeBlock, decodeFrame, encodeBlocks, LEAST_ROW_BYTES } from '../protocol/blocks.js';
import type { Block } from '../protocol/messages.js';
import type { Storage } from '../protocol/platform.js';
import { type Bounds, findBounds } from './bounds.js';

/** A row of SQLite may have 2 MB, so a block with one very long value is stored in parts. */
const PART_BYTES = 1_900_000;
/** A block under this size is merged with its neighbours. */
const SMALL_BYTES = BLOCK_BYTES / 2;
/** Small blocks are merged once they fill a block, or are this many. Fewer would mean rewriting rows more often. */
const SMALL_BLOCKS = 16;
/** Bounds the merging that one write pays for. */
const MAX_MERGES = 8;
/** The label of a block that is kept only for the reads that began before it was replaced. */
const REPLACED = 'replaced';

const ENTRIES = 'SELECT id, attempt, rows, size FROM blocks';

/** What is known of a block without reading it. */
export interface BlockEntry {
  readonly id: number;
  /** The label that hides it, or null once it is committed. */
  readonly attempt: string | null;
  readonly rows: number;
  readonly size: number;
}

/** A block's size, as far as filling a block or a step goes. */
export function weightOf({ rows, size }: BlockEntry): number {
  return Math.max(size, rows * LEAST_ROW_BYTES);
}

function* boundsOf(scope: Scope, bytes: Uint8Array): Work<Bounds> {
  return yield* findBounds(scope, yield* decodeFrame(scope, [bytes]));
}

/** The object's own work, which a caller's limits must not make fail. */
export function unlimited(): Context {
  return new Context({ maxMemory: Infinity });
}

/** The blocks of one object, in the order in which they came. */
export class BlockStore {
  readonly #sql: Storage['sql'];

  constructor({ sql }: Storage) {
    this.#sql = sql;
  }

  /** The committed blocks, or those under a label. */
  list(attempt: string | null = null): BlockEntry[] {
    return this.#sql.exec<BlockEntry>(`${ENTRIES} WHERE attempt IS ? ORDER BY id`, attempt).toArray();
  }

  /** The rows and bytes of the committed blocks. */
  size(): { numRows: number; byteLength: number } {
    const query = 'SELECT total(rows) AS numRows, total(size) AS byteLength FROM blocks WHERE attempt IS NULL';
    return this.#sql.exec<{ numRows: number; byteLength: number }>(query).toArray()[0];
  }

  /** The block after `id`, committed or not, unless it has been replaced. */
  after(id: number): BlockEntry | undefined {
    const query = `${ENTRIES} WHERE id > ? AND replaced IS NULL ORDER BY id LIMIT 1`;
    return this.#sql.exec<BlockEntry>(query, id).toArray()[0];
  }

  /** A block's bytes, which `scope` holds. */
  read(scope: Scope, { id, size }: BlockEntry): Uint8Array {
    scope.hold(size, 'A stored block');
    const query = 'SELECT start, bytes FROM parts WHERE block = ?';
    const parts = this.#sql.exec<{ start: number; bytes: ArrayBuffer }>(query, id).toArray();
    if (parts.length === 1) return new Uint8Array(parts[0].bytes);
    const whole = new Uint8Array(size);
    for (const { start, bytes } of parts) whole.set(new Uint8Array(bytes), start);
    return whole;
  }

  /** A block's bounds. One that was stored in format 1 has none yet, until {@link addBounds}. */
  bounds({ id }: BlockEntry): Bounds | undefined {
    const [{ bounds }] = this.#sql.exec<{ bounds: string }>('SELECT bounds FROM blocks WHERE id = ?', id).toArray();
    return JSON.parse(bounds) ?? undefined;
  }

  /** Finds and stores the bounds of the block `id`, whose bytes these are. */
  addBounds(id: number, bytes: Uint8Array): void {
    const bounds = unlimited().run((scope) => boundsOf(scope, bytes));
    this.#sql.exec('UPDATE blocks SET bounds = ? WHERE id = ?', JSON.stringify(bounds), id);
  }

  /** Stores a block with its bounds: after all others, unless it is given a free `id`. */
  add(block: Block, attempt: string | null, id: number | null = null): void {
    this.addBytes(block, attempt, id, JSON.stringify(unlimited().run((scope) => boundsOf(scope, block.bytes))));
  }

  /** The same for bytes that are not looked into. */
  addBytes(
    { bytes, rows }: Block,
    attempt: string | null,
    id: number | null = null,
    bounds: string | null = null,
  ): void {
    const query = 'INSERT INTO blocks (id, attempt, rows, size, bounds) VALUES (?, ?, ?, ?, ?) RETURNING id';
    const [added] = this.#sql.exec<{ id: number }>(query, id, attempt, rows, bytes.length, bounds).toArray();
    for (let start = 0; start < bytes.length; start += PART_BYTES) {
      this.#sql.exec('INSERT INTO parts VALUES (?, ?, ?)', added.id, start, bytes.subarray(start, start + PART_BYTES));
    }
  }

  commit(attempt: string): void {
    this.#sql.exec('UPDATE blocks SET attempt = NULL WHERE attempt = ?', attempt);
  }

  discard(attempt: string): void {
    this.#remove('attempt = ?', attempt);
  }

  /** Erases a block that no read is using. */
  remove({ id }: BlockEntry): void {
    this.#remove('id = ?', id);
  }

  /** Notes that a mutation replaces a committed block. Reads still see it, until {@link hideReplaced}. */
  markReplaced({ id }: BlockEntry, mutation: number): void {
    this.#sql.exec('UPDATE blocks SET replaced = ? WHERE id = ?', mutation, id);
  }

  hideReplaced(mutation: number): void {
    this.#sql.exec('UPDATE blocks SET attempt = ? WHERE attempt IS NULL AND replaced = ?', REPLACED, mutation);
  }

  /** Erases the blocks that were replaced by mutations up to `last`, and returns whether any others wait. */
  eraseReplaced(last: number): boolean {
    this.#remove(`attempt = '${REPLACED}' AND replaced <= ?`, Math.min(last, Number.MAX_SAFE_INTEGER));
    return this.list(REPLACED).length > 0;
  }

  /** Merges the small blocks at the end of an attempt's, or of the committed ones. No read may be using them. */
  squash(attempt: string | null): void {
    const scope = unlimited();
    const query = `${ENTRIES} WHERE attempt IS ?1 AND id > coalesce(
      (SELECT id FROM blocks WHERE attempt IS ?1 AND max(size, rows * ?3) >= ?2 ORDER BY id DESC LIMIT 1), 0) ORDER BY id`;
    const small = this.#sql.exec<BlockEntry>(query, attempt, SMALL_BYTES, LEAST_ROW_BYTES).toArray();
    for (let merges = 0; merges < MAX_MERGES; merges++) {
      let [count, size] = [0, 0];
      while (count < small.length && size + weightOf(small[count]) <= BLOCK_BYTES) size += weightOf(small[count++]);
      if (count === small.length && count < SMALL_BLOCKS && size < BLOCK_BYTES * 0.75) return;
      const run = small.splice(0, count);
      const merged = encodeBlocks(
        scope,
        run.map((entry) => decodeBlock(scope, this.read(scope, entry))),
      );
      scope.close();
      if (merged.length >= run.length) continue;
      for (const entry of run) this.remove(entry);
      for (const [i, block] of merged.entries()) this.add(block, attempt, run[i].id);
    }
  }

  #remove(condition: string, value: unknown): void {
    this.#sql.exec(`DELETE FROM parts WHERE block IN (SELECT id FROM blocks WHERE ${condition})`, value);
    this.#sql.exec(`DELETE FROM blocks WHERE ${condition}`, value);
  }
}
