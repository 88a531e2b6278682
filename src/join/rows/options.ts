import { fail, show } from '../../base/errors.js';
import { LIMIT_RULES, type Limits, MAX_KEY_COLUMNS } from '../../base/limits.js';
import { CALLBACK, checkOptions, FLAG, NAMES, type Rule, type Rules, TEXT } from '../../base/options.js';
import { JOIN_RULES, type JoinOptions } from '../options.js';
import type { Key, Row } from './match/keys.js';

/** The options of `joinRows` as the code sees them. types.ts has them as a caller does. */
export interface Options
  extends Limits,
    Pick<JoinOptions, 'how' | 'suffix' | 'prefix' | 'clash' | 'indicator' | 'coalesce' | 'nullsEqual' | 'validate'> {
  on?: string | readonly string[];
  leftOn?: Key | readonly Key[];
  rightOn?: Key | readonly Key[];
  select?: (left: Row | null, right: Row | null) => unknown;
  as?: string;
}

const isKey = (value: unknown): boolean => typeof value === 'string' || typeof value === 'function';

export const KEYS: Rule = [
  (value) => isKey(value) || (Array.isArray(value) && value.length > 0 && value.every(isKey)),
  "a property's name, a function of a row, or a non-empty array of those",
];

const RULES: Rules = {
  on: NAMES,
  leftOn: KEYS,
  rightOn: KEYS,
  how: JOIN_RULES.how,
  suffix: TEXT,
  prefix: TEXT,
  clash: JOIN_RULES.clash,
  indicator: TEXT,
  coalesce: FLAG,
  nullsEqual: FLAG,
  validate: JOIN_RULES.validate,
  select: CALLBACK,
  as: TEXT,
  ...LIMIT_RULES,
};

/** The options that say how two rows are merged into one, which `select` and `as` do in their own way. */
const MERGING = ['suffix', 'prefix', 'clash', 'indicator', 'coalesce'] as const;

/** Refuses unknown options, bad values, and options that contradict one another. */
export function checkJoinOptions(options: Options): void {
  checkOptions('joinRows', options, RULES);
  const { select, as, how = 'left' } = options;
  if (select === undefined && as === undefined) return;
  if (select !== undefined && as !== undefined) fail('INVALID_ARGUMENT', 'Give either "select" or "as", but not both.');
  if ((options.suffix ?? options.prefix ?? options.clash ?? options.indicator ?? options.coalesce) !== undefined) {
    const unused = MERGING.find((name) => options[name] !== undefined);
    fail('INVALID_ARGUMENT', `With "${select ? 'select' : 'as'}" no rows are merged, so leave out "${unused}".`);
  }
  if (as !== undefined && how !== 'left' && how !== 'inner') {
    fail('INVALID_ARGUMENT', `"as" nests matches in left rows, so "how" must be "left" or "inner", not ${show(how)}.`);
  }
}

/** One key or several, as a list of its own. */
export function listKeys(keys: Key | readonly Key[]): readonly Key[] {
  if (typeof keys !== 'object') return [keys];
  if (keys.length > MAX_KEY_COLUMNS) {
    fail('LIMIT_EXCEEDED', `The key has ${keys.length} parts, and the limit is ${MAX_KEY_COLUMNS}.`);
  }
  return [...keys];
}

/** The keys of both sides. */
export interface JoinKeys {
  readonly left: readonly Key[];
  readonly right: readonly Key[];
}

/** The keys that the options give. `indexed` is those of a RowIndex on the right. */
export function joinKeys({ on, leftOn, rightOn }: Options, indexed: readonly Key[] | undefined): JoinKeys {
  if (on !== undefined && (leftOn ?? rightOn) !== undefined) {
    fail('INVALID_ARGUMENT', 'Give either "on", or "leftOn" with "rightOn", but not both.');
  }
  const ours = on ?? leftOn;
  const theirs = rightOn ?? indexed ?? on;
  if (ours === undefined || theirs === undefined) {
    fail('INVALID_ARGUMENT', 'Name the keys with "on", or with both "leftOn" and "rightOn".');
  }
  const left = listKeys(ours);
  const right = listKeys(theirs);
  if (indexed && (right.length !== indexed.length || right.some((key, i) => key !== indexed[i]))) {
    fail('INVALID_ARGUMENT', '"rightOn" is not the key that the RowIndex was built on. Leave it out.');
  }
  if (left.length !== right.length) {
    fail('INVALID_ARGUMENT', `The left has ${left.length} keys and the right ${right.length}. They must be as many.`);
  }
  return { left, right };
}
