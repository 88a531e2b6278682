import { fail } from '../base/errors.js';

/** workerd has no disk. */
export async function openLocalStore(_directory: string | undefined): Promise<never> {
  return fail('INVALID_ARGUMENT', 'A Worker has no disk to spill to. Pass `spill: r2Spill(env.BUCKET)`.');
}
