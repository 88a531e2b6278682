import { fail } from '../../base/errors.js';
import type { Storage } from '../protocol/platform.js';
import { CREATE, FORMAT, FROM_FORMAT_1, type Role } from './schema.js';

/** The one record that says what an object is. An object without it stores nothing at all. */
export class StateRecord<State extends { readonly role: Role }> {
  readonly #storage: Storage;
  #state: State | undefined;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** The state. Reading it first brings older storage up to this format, in one transaction. */
  get(): State | undefined {
    const { sql } = this.#storage;
    if (this.#state || sql.exec(`SELECT 1 FROM sqlite_master WHERE name = 'arrow_join'`).toArray().length === 0) {
      return this.#state;
    }
    const [{ format, state }] = sql.exec<{ format: number; state: string }>('SELECT * FROM arrow_join').toArray();
    if (format > FORMAT) {
      const problem = `The table is stored in format ${format}, and this release reads 1 and ${FORMAT}`;
      fail('BAD_DATA', `${problem}. Upgrade arrow-join.`);
    }
    const stored: State = JSON.parse(state);
    if (format === FORMAT) this.#state = stored;
    else this.#migrate(stored);
    return this.#state;
  }

  /** Stores the state, and makes the tables of an object that had none. */
  set(state: State): void {
    const { sql } = this.#storage;
    const isNew = !this.get();
    this.transaction(() => {
      if (isNew)
        sql.exec(`${CREATE[state.role]}; CREATE TABLE arrow_join (format INTEGER PRIMARY KEY, state TEXT NOT NULL)`);
      sql.exec('INSERT OR REPLACE INTO arrow_join VALUES (?, ?)', FORMAT, JSON.stringify(state));
      this.#state = state;
    });
  }

  /** Changes some properties of a state that exists. */
  update(changes: Partial<State>): void {
    this.set({ ...(this.get() as State), ...changes });
  }

  /** Runs `body` in a transaction. If that is rolled back, so is the copy of the state in memory. */
  transaction<T>(body: () => T): T {
    try {
      return this.#storage.transactionSync(body);
    } catch (error) {
      this.#state = undefined;
      throw error;
    }
  }

  /** Deletes everything that the object stores. */
  async erase(): Promise<void> {
    await this.#storage.deleteAll();
    this.#state = undefined;
    await this.#storage.deleteAlarm();
  }

  #migrate(old: State): void {
    const { sql } = this.#storage;
    // In format 1 only tablets knew the ids of inserts. The owner gathers them before its first delete or upsert.
    const state = old.role === 'owner' ? { ...old, lacksIds: true } : old;
    this.transaction(() => {
      sql.exec(FROM_FORMAT_1[state.role]);
      sql.exec('UPDATE arrow_join SET format = ?, state = ?', FORMAT, JSON.stringify(state));
      this.#state = state;
    });
  }
}
