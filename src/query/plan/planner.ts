import type { Field } from 'apache-arrow/schema';
import { tableMetadata } from '../../column/metadata.js';
import type { Work } from '../../engine/work.js';
import { allFields, bind } from '../bind/bind.js';
import { renamed } from '../bind/catalog.js';
import type { Inputs } from '../bind/inputs.js';
import type { Step } from '../steps.js';
import { arrange, type Setting } from './arrange.js';
import { nodesOf, type Plan } from './nodes.js';
import { prune } from './prune.js';
import { pushFilters } from './push-filters.js';
import { ship } from './ship.js';

/** A plan that is ready to run, and the query's output: the id of each column, and its field under the caller's name. */
export interface Planned {
  readonly plan: Plan;
  readonly ids: readonly string[];
  readonly fields: readonly Field[];
  readonly metadata: Map<string, string>;
}

/** Checks and plans a query. Without `optimise` it runs just as it was written, which is what tests compare with. */
export function* planQuery(step: Step, inputs: Inputs, setting: Setting, optimise = true): Work<Planned> {
  const { catalog } = setting;
  const bound = yield* bind(catalog, inputs, step);
  const ids = bound.names.map(({ id }) => id);
  const fields = (yield* allFields(catalog, bound)).map((field, i) => renamed(field, bound.names[i].name));
  const first = nodesOf(bound.plan).find((node) => node.kind === 'scan');
  const plan = optimise ? arrange(pushFilters(catalog, bound.plan), true, setting) : bound.plan;
  return {
    plan: prune(ship(plan), new Set(ids)),
    ids,
    fields,
    metadata: tableMetadata(first?.source.metadata, fields),
  };
}
