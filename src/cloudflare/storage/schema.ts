// The SQLite tables of each kind of object. docs/sharded-operations.md says what they hold.

/** The version of everything that an object stores. */
export const FORMAT = 2;

/** An object either owns a table's layout or holds a tablet. */
export type Role = 'owner' | 'shard';

const BLOCKS = `
  CREATE TABLE blocks (
    id INTEGER PRIMARY KEY, attempt TEXT, rows INTEGER NOT NULL, size INTEGER NOT NULL, replaced INTEGER, bounds TEXT);
  CREATE INDEX blocks_by_attempt ON blocks (attempt);
  CREATE TABLE parts (block INTEGER NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (block, start))`;

const EXPIRING_INSERTS = 'CREATE INDEX inserts_by_expiry ON inserts (expires) WHERE expires IS NOT NULL';

const LEDGER = `
  CREATE TABLE inserts (id TEXT NOT NULL, source INTEGER NOT NULL, expires REAL, UNIQUE (id, source));
  ${EXPIRING_INSERTS};
  CREATE TABLE attempts (attempt TEXT PRIMARY KEY, id TEXT, expires REAL NOT NULL)`;

const JOURNAL = `
  CREATE TABLE claims (id TEXT PRIMARY KEY, digest TEXT, epoch INTEGER NOT NULL, removed INTEGER, expires REAL);
  CREATE INDEX claims_by_expiry ON claims (expires) WHERE expires IS NOT NULL;
  CREATE TABLE mutations (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, expires REAL NOT NULL)`;

/** The statements that make a new object's tables. */
export const CREATE: Record<Role, string> = { owner: `${BLOCKS}; ${JOURNAL}`, shard: `${BLOCKS}; ${LEDGER}` };

/** The statements that take an object from format 1 to this one. They rewrite no row, so a large tablet is as quick as any. */
export const FROM_FORMAT_1: Record<Role, string> = {
  owner: CREATE.owner,
  shard: `
    ALTER TABLE blocks ADD replaced INTEGER;
    ALTER TABLE blocks ADD bounds TEXT;
    ALTER TABLE inserts ADD expires REAL;
    ${EXPIRING_INSERTS}`,
};
