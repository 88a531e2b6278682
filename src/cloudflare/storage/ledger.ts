import { MS_PER_DAY } from '../../types/traits.js';
import type { CopyPosition, Parcel } from '../protocol/messages.js';
import type { Storage } from '../protocol/platform.js';

/** The `source` of an insert whose rows for this tablet are all here. */
export const WHOLE = -1;
/** The records of each kind that one step of a copy takes. */
const COPIED_RECORDS = 2000;

/** How long a table remembers what only a late or repeated message needs. */
export const MEMORY_DAYS = 7;

/** When something that is remembered from now on may be forgotten. */
export function memoryExpiry(): number {
  return Date.now() + MEMORY_DAYS * MS_PER_DAY;
}

type Insert = Parcel['inserts'][number];
type Attempt = Parcel['attempts'][number];

/**
 * What a tablet remembers of inserts.
 *
 * `inserts` has the ids that are committed. An insert may have reached only some tablets of the base when an index is
 * filled from it, so the new tablets note each id once for every base tablet that had it, as its `source`. A repeat then
 * adds only the rows that belonged to the others. The table also has a receipt for each message that brought hidden or
 * copied blocks, so that such a message can be sent again.
 *
 * `attempts` has the inserts whose blocks are still hidden. One that was given up stays, with `expires` 0, so that a late
 * commit fails and does not pass for a success.
 */
export class Ledger {
  readonly #sql: Storage['sql'];

  constructor({ sql }: Storage) {
    this.#sql = sql;
  }

  /** Where the rows already here of the insert `id`, or of the message `receipt`, came from. */
  sources(id: string, receipt = id): number[] {
    const query = 'SELECT source FROM inserts WHERE id IN (?, ?)';
    const rows = this.#sql.exec<{ source: number }>(query, id, receipt).toArray();
    return rows.map(({ source }) => source);
  }

  addInsert({ id, source, expires }: Insert): void {
    this.#sql.exec('INSERT OR IGNORE INTO inserts VALUES (?, ?, ?)', id, source, expires);
  }

  /** Notes that all of an insert or a message is here. An id that is not `lasting` is forgotten after some days. */
  addWhole(id: string, lasting = false): void {
    this.#sql.exec('DELETE FROM inserts WHERE expires < ?', Date.now());
    this.addInsert({ id, source: WHOLE, expires: lasting ? null : memoryExpiry() });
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
  removeAttempts(attempt: string | null, id: string): string[] {
    const query = 'DELETE FROM attempts WHERE attempt = ? OR id = ? RETURNING attempt';
    const removed = this.#sql.exec<Attempt>(query, attempt, id).toArray();
    return removed.map((row) => row.attempt);
  }

  /** The attempts that have not been given up, the first to expire first. */
  liveAttempts(): Attempt[] {
    return this.#sql.exec<Attempt>('SELECT * FROM attempts WHERE expires > 0 ORDER BY expires').toArray();
  }

  /** The next records for a copy, and the position after them. */
  after(position: CopyPosition): Pick<Parcel, 'inserts' | 'attempts'> & { position: CopyPosition; done: boolean } {
    const page = <Row>(table: string, after: number): (Row & { place: number })[] => {
      const query = `SELECT rowid AS place, * FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ${COPIED_RECORDS}`;
      return this.#sql.exec<Row & { place: number }>(query, after).toArray();
    };
    const inserts = page<Insert>('inserts', position.insert);
    const attempts = page<Attempt>('attempts', position.attempt);
    const [insert, attempt] = [inserts.at(-1)?.place ?? position.insert, attempts.at(-1)?.place ?? position.attempt];
    const done = Math.max(inserts.length, attempts.length) < COPIED_RECORDS;
    return { inserts, attempts, position: { block: position.block, insert, attempt }, done };
  }
}
