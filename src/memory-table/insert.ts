import type { Budget } from '../base/budget.js';
import { Context } from '../engine/context.js';
import type { Scope } from '../engine/scope.js';
import { type Block, type BlockSize, Blocks, type Guard, type Ownership } from './blocks.js';
import { adoptFields, conform, type Input, inputOf, isBlank } from './input.js';

/** Runs `job` in a context of its own, which closes when it ends. */
export function inScope<T>(budget: Budget, job: (scope: Scope) => T): T {
  const scope = new Context(budget);
  try {
    return job(scope);
  } finally {
    scope.close();
  }
}

/** How an input joins the rows that are there. */
export interface Terms {
  readonly size: BlockSize;
  /** Whether the schema may no longer change. */
  readonly fixed: boolean;
  readonly ownership: Ownership;
  readonly guard?: Guard;
}

/**
 * The Blocks that can take `input`, and its blocks in their order of columns. They are `current`, unless there is
 * no schema yet or it has to change: then they are new, with the same rows, and `current` is left as it is.
 */
export function prepare(
  scope: Scope,
  current: Blocks | undefined,
  input: Input,
  { size, fixed, guard }: Terms,
): [Blocks, readonly Block[]] {
  const { fields, blocks } = conform(input, current?.schema.fields ?? adoptFields(input.fields), fixed);
  if (fields === current?.schema.fields) return [current, blocks];
  const next = new Blocks(fields, (current?.schema ?? input).metadata, size);
  if (current) {
    for (const block of inputOf(current.schema, current.batches()).blocks) next.add(scope, block, 'adopt', guard);
    next.commit();
  }
  return [next, blocks];
}

/** Adds all of `input`, or throws and adds none. Returns the Blocks to use from now on. */
export function insert(scope: Scope, current: Blocks | undefined, input: Input, terms: Terms): Blocks | undefined {
  if (isBlank(input)) return current;
  const [target, blocks] = prepare(scope, current, input, terms);
  try {
    for (const block of blocks) target.add(scope, block, terms.ownership, terms.guard);
  } catch (error) {
    target.rollback();
    throw error;
  }
  target.commit();
  target.release();
  return target;
}
