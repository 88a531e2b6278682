import { orderedModule } from '#kernels/ordered';
import type { Task, Work } from '../../../engine/work.js';

type Kernels = NonNullable<typeof orderedModule.exports>;

/** The rows handled between two checks of the limits. With their words and scratch they stay in the L2 cache. */
export const STEP_ROWS = 2 ** 15;

/** Describes a call of a kernel of assembly/modules/ordered.ts. */
export function kernel<Name extends keyof Kernels>(name: Name, ...args: Parameters<Kernels[Name]>): Task {
  return { module: orderedModule, kernel: name, args };
}

/** Runs a kernel over `rows` rows, a step at a time. Returns the sum of its results, if it has any. */
export function* inSteps(rows: number, taskFor: (start: number, count: number) => Task): Work<number> {
  let sum = 0;
  for (let start = 0; start < rows; start += STEP_ROWS) {
    const count = Math.min(STEP_ROWS, rows - start);
    sum += yield taskFor(start, count);
    yield count;
  }
  return sum;
}
