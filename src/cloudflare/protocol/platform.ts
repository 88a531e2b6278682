// Durable Objects, typed by shape so that Cloudflare's type package is not needed.
import { fail } from '../../base/errors.js';

/** The binding of the {@link Tablet} class: a `DurableObjectNamespace`. */
export interface NamespaceLike {
  /** The id of the object with this name. */
  idFromName(name: string): unknown;
  /** A stub for the object with this id. */
  get(id: never): unknown;
}

/** A Durable Object's SQLite storage. */
export interface Storage {
  readonly sql: { exec<Row>(query: string, ...bindings: unknown[]): { toArray(): Row[] } };
  transactionSync<T>(body: () => T): T;
  getAlarm(): Promise<number | null>;
  setAlarm(time: number): Promise<void>;
  deleteAlarm(): Promise<void>;
  deleteAll(): Promise<void>;
}

/** Enough for any object to find another, and the binding that leads to it. */
export interface Address {
  readonly name: string;
  readonly id: string;
}

/** The address of the object called `name`. */
export function addressOf(namespace: NamespaceLike, name: string): Address {
  return { name, id: String(namespace.idFromName(name)) };
}

/** The binding in `env` that leads to an address. An object is not told the name under which it is bound. */
export function findNamespace(env: object, { name, id }: Address): NamespaceLike {
  // A service binding seems to have every method, so bindings are told apart by their class.
  const found = Object.values(env).find(
    (binding) => binding?.constructor?.name === 'DurableObjectNamespace' && addressOf(binding, name).id === id,
  );
  return (
    found ??
    fail(
      'INVALID_ARGUMENT',
      'Tablets cannot reach one another. Bind the Tablet class in the Worker that exports it, and pass that binding as it is, with no jurisdiction.',
    )
  );
}
