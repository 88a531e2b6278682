// A tablet's blocks. Their bytes have a table of their own, so that a commit does not write them again.
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';
import { BLOCK_BYTES, decodeBlock, encodeBlocks, LEAST_ROW_BYTES } from '../protocol/blocks.js';
import type { Block } from '../protocol/messages.js';
import type { Storage } from '../protocol/platform.js';

/** A row of SQLite may have 2 MB, so a block with one very long value is stored in parts. */
const PART_BYTES = 1_900_000;
/** A block under this size is merged with its neighbours. */
const SMALL_BYTES = BLOCK_BYTES / 2;
/** Small blocks are merged once they fill a block, or are this many. Fewer would mean rewriting rows more often. */
const SMALL_BLOCKS = 16;
/** Bounds the merging that one write pays for. */
const MAX_MERGES = 8;

/** What is known of a block without reading it. */
export interface BlockEntry {
  readonly id: number;
  /** The unfinished insert that it belongs to, or null once it is committed. */
  readonly attempt: string | null;
  readonly rows: number;
  readonly size: number;
}

/** A block's size, as far as filling a block or a step goes. */
export function weightOf({ rows, size }: BlockEntry): number {
  return Math.max(size, rows * LEAST_ROW_BYTES);
}

/** The blocks of one tablet, in the order in which they came. */
export class BlockStore {
  readonly #sql: Storage['sql'];

  constructor({ sql }: Storage) {
    this.#sql = sql;
  }

  create(): void {
    this.#sql.exec(`
      CREATE TABLE blocks (id INTEGER PRIMARY KEY, attempt TEXT, rows INTEGER NOT NULL, size INTEGER NOT NULL);
      CREATE INDEX blocks_by_attempt ON blocks (attempt);
      CREATE TABLE parts (block INTEGER NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (block, start))`);
  }

  /** The committed blocks. */
  list(): BlockEntry[] {
    return this.#sql.exec<BlockEntry>('SELECT * FROM blocks WHERE attempt IS NULL ORDER BY id').toArray();
  }

  /** The block after `id`, committed or not. */
  after(id: number): BlockEntry | undefined {
    return this.#sql.exec<BlockEntry>('SELECT * FROM blocks WHERE id > ? ORDER BY id LIMIT 1', id).toArray()[0];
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

  /** Stores a block: after all others, unless it is given a free `id`. */
  add({ bytes, rows }: Block, attempt: string | null, id: number | null = null): void {
    const query = 'INSERT INTO blocks VALUES (?, ?, ?, ?) RETURNING id';
    const [added] = this.#sql.exec<{ id: number }>(query, id, attempt, rows, bytes.length).toArray();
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

  /** Merges the small blocks at the end of an attempt's, or of the committed ones. No read may be using them. */
  squash(attempt: string | null): void {
    // This is the tablet's own work, which a caller's limits must not make fail.
    const scope = new Context();
    const query = `SELECT * FROM blocks WHERE attempt IS ?1 AND id > coalesce(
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
      for (const { id } of run) this.#remove('id = ?', id);
      for (const [i, block] of merged.entries()) this.add(block, attempt, run[i].id);
    }
  }

  #remove(condition: string, value: unknown): void {
    this.#sql.exec(`DELETE FROM parts WHERE block IN (SELECT id FROM blocks WHERE ${condition})`, value);
    this.#sql.exec(`DELETE FROM blocks WHERE ${condition}`, value);
  }
}
