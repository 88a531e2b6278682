import { at, type Ptr, type Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import { leastWord } from '../../../keys/order.js';
import { buildTree, type SearchTree, searchTree } from '../../../sort/tree.js';
import { type Axis, PADDING_WORDS } from './axis.js';
import { kernel } from './steps.js';
import type { Values } from './values.js';

/** How many keys may be far from their cursors before a merge has proved itself: one for each group, within these. */
const LEAST_ALLOWANCE = 32;
const MOST_ALLOWANCE = 2048;

/** The right's groups along an axis. */
export interface GroupStarts {
  readonly count: number;
  /** The first place of each group in sorted order, and then the number of rows. */
  readonly starts: Ptr;
}

/**
 * The right's points, starts or ends, in order along an axis. While left rows come nearly in order, it merges them
 * with these. Otherwise it searches a tree, which it builds when it first needs it.
 */
export class SortedBounds {
  readonly #home: Scope;
  readonly #axis: Axis;
  readonly #words: Ptr;
  readonly #count: number;
  readonly #groups: GroupStarts;
  readonly #cursors: Ptr;
  #tree: SearchTree | undefined;
  /** The searches to make before merging is tried again, and how many the next failure will cost. */
  #wait = 0;
  #penalty = 1;

  /** `words` are sorted, and have room for their padding. */
  constructor(home: Scope, axis: Axis, words: Ptr, count: number, groups: GroupStarts) {
    this.#home = home;
    this.#axis = axis;
    this.#words = words;
    this.#count = count;
    this.#groups = groups;
    this.#cursors = home.alloc(groups.count * 4);
    home.copy(this.#cursors, groups.starts, groups.count * 4);
    home.write(at(words, count, 8), new BigInt64Array(PADDING_WORDS).fill(~leastWord(8)), 0, PADDING_WORDS * 8);
  }

  /** For one step of left rows, writes how many bounds come before each of `words`, counting equal ones if `orEqual`. */
  *countBefore(scope: Scope, { rows, groups }: Values, words: Ptr, orEqual: boolean, out: Ptr): Work<Ptr> {
    const { range, width } = this.#axis;
    const keys = scope.alloc(rows * width);
    yield kernel('packWords', words, groups, rows, range, Number(orEqual), keys, width);
    let done = 0;
    if (this.#wait-- <= 0) {
      const { count, starts } = this.#groups;
      const allowance = Math.min(MOST_ALLOWANCE, LEAST_ALLOWANCE + count);
      done = yield kernel('mergeKeys', this.#words, starts, this.#cursors, keys, width, groups, rows, allowance, out);
      this.#wait = done < rows ? this.#penalty : 0;
      this.#penalty = done < rows ? this.#penalty * 4 : 1;
    }
    if (done < rows) {
      this.#tree ??= yield* buildTree(this.#home, this.#words, this.#count, width);
      yield searchTree(this.#tree, at(keys, done, width), rows - done, at(out, done));
    }
    scope.free(keys);
    yield rows;
    return out;
  }
}
