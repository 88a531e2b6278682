import { Budget } from '../../base/budget.js';
import { Context } from '../../engine/context.js';
import type { Scope } from '../../engine/scope.js';

/** Where to hold bytes. Given a budget alone, they stay counted until that budget's call ends. */
export function scopeOf(owner: Scope | Budget): Scope {
  return owner instanceof Budget ? new Context(owner) : owner.child();
}
