import type { Table } from 'apache-arrow/table';
import type { Budget } from '../base/budget.js';
import { FrameColumn } from '../column/frame-column.js';
import { Context } from '../engine/context.js';
import type { Scope } from '../engine/scope.js';
import type { Work } from '../engine/work.js';
import { indexKeys } from '../join/match/equal/key-ids.js';
import { Tracker } from '../join/tracker.js';
import { Scatter } from '../route/scatter.js';

function* firstRows(scope: Scope, table: Table): Work<Table> {
  const scatter = new Scatter(scope, table);
  const { ids, unique } = yield* indexKeys(
    scope,
    scatter.columns.map((column) => FrameColumn.of(scope, column)),
    { nullsEqual: true },
    new Tracker(),
  );
  if (unique) return table;
  const firsts = scope.words(ids, table.numRows).filter((id, row) => id === row);
  return yield* scatter.gather(scope.copyOf(firsts), 0, firsts.length);
}

/** The first of each set of rows that a join on all the columns would call equal. */
export function distinctRows(budget: Budget, table: Table): Table {
  return new Context(budget).run((scope) => firstRows(scope, table));
}
