import type { CopyPosition, Parcel } from '../protocol/messages.js';
import type { Storage } from '../protocol/platform.js';

/** The `source` of an insert whose rows for this tablet are all here. */
export const WHOLE = -1;
/** The records of each kind that one step of a copy takes. */
const COPIED_RECORDS = 2000;

type Attempt = Parcel['attempts'][number];

/**
 * What a tablet remembers of inserts.
 *
 * `inserts` has the ids that are committed. An insert may have reached only some tablets of the base when an index is
 * filled from it, so the new tablets note each id once for every base tablet that had it, as its `source`. A repeat then
 * adds only the rows that belonged to the others.
 *
 * `attempts` has the inserts whose blocks are still hidden. One that was given up stays, with `expires` 0, so that a late
 * commit fails and does not pass for a success.
 */
export class Ledger {
  readonly #sql: Storage['sql'];

  constructor({ sql }: Storage) {
    this.#sql = sql;
  }

  create(): void {
    this.#sql.exec(`
      CREATE TABLE inserts (id TEXT NOT NULL, source INTEGER NOT NULL, UNIQUE (id, source));
      CREATE TABLE attempts (attempt TEXT PRIMARY KEY, id TEXT, expires REAL NOT NULL)`);
  }

  /** Where the rows already here of the insert `id` came from. */
  sources(id: string | null): number[] {
    const rows = this.#sql.exec<{ source: number }>('SELECT source FROM inserts WHERE id = ?', id).toArray();
    return rows.map(({ source }) => source);
  }

  addInsert(id: string, source: number): void {
    this.#sql.exec('INSERT OR IGNORE INTO inserts VALUES (?, ?)', id, source);
  }

  /** When an attempt's blocks go, if it has any here. */
  expiry(attempt: string): number | undefined {
    return this.#sql.exec<Attempt>('SELECT expires FROM attempts WHERE attempt = ?', attempt).toArray()[0]?.expires;
  }

  /** Notes an attempt, or moves its expiry. One that was given up stays so. */
  setAttempt({ attempt, id, expires }: Attempt): void {
    const query = 'INSERT INTO attempts VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET expires = ?3 WHERE expires > 0';
    this.#sql.exec(query, attempt, id, expires);
  }

  /** Forgets `attempt`, and every other attempt at the insert `id`. Returns them all. */
  removeAttempts(attempt: string | null, id: string | null): string[] {
    const query = 'DELETE FROM attempts WHERE attempt = ? OR id = ? RETURNING attempt';
    const removed = this.#sql.exec<Attempt>(query, attempt, id).toArray();
    return removed.map((row) => row.attempt);
  }

  /** The attempts that have not been given up, the first to expire first. */
  liveAttempts(): Attempt[] {
    return this.#sql.exec<Attempt>('SELECT * FROM attempts WHERE expires > 0 ORDER BY expires').toArray();
  }

  /** The next records for a copy, and the position after them. */
  after(position: CopyPosition): Omit<Parcel, 'blocks'> & { position: CopyPosition; done: boolean } {
    const page = <Row>(table: string, after: number): (Row & { place: number })[] => {
      const query = `SELECT rowid AS place, * FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ${COPIED_RECORDS}`;
      return this.#sql.exec<Row & { place: number }>(query, after).toArray();
    };
    const inserts = page<Parcel['inserts'][number]>('inserts', position.insert);
    const attempts = page<Attempt>('attempts', position.attempt);
    const [insert, attempt] = [inserts.at(-1)?.place ?? position.insert, attempts.at(-1)?.place ?? position.attempt];
    const done = Math.max(inserts.length, attempts.length) < COPIED_RECORDS;
    return { inserts, attempts, position: { ...position, insert, attempt }, done };
  }
}
