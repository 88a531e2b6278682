import { fail } from '../../base/errors.js';
import type { Storage } from './platform.js';

/** The version of everything that an object stores. docs/workers.md describes it. */
const FORMAT = 1;

/** The one record that says what an object is. An object without it stores nothing at all. */
export class StateRecord<State> {
  readonly #storage: Storage;
  #state: State | undefined;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  get(): State | undefined {
    const { sql } = this.#storage;
    if (this.#state || sql.exec(`SELECT 1 FROM sqlite_master WHERE name = 'arrow_join'`).toArray().length === 0) {
      return this.#state;
    }
    const [{ format, state }] = sql.exec<{ format: number; state: string }>('SELECT * FROM arrow_join').toArray();
    if (format !== FORMAT) {
      fail(
        'BAD_DATA',
        `The table is stored in format ${format}, and this release reads ${FORMAT}. Upgrade arrow-join.`,
      );
    }
    this.#state = JSON.parse(state);
    return this.#state;
  }

  set(state: State): void {
    const { sql } = this.#storage;
    this.#storage.transactionSync(() => {
      sql.exec('CREATE TABLE IF NOT EXISTS arrow_join (format INTEGER PRIMARY KEY, state TEXT NOT NULL)');
      sql.exec('INSERT OR REPLACE INTO arrow_join VALUES (?, ?)', FORMAT, JSON.stringify(state));
    });
    this.#state = state;
  }

  /** Deletes everything that the object stores. */
  async erase(): Promise<void> {
    await this.#storage.deleteAll();
    this.#state = undefined;
    await this.#storage.deleteAlarm();
  }
}
