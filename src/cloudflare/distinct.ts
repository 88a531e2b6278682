import type { Table } from 'apache-arrow/table';
import { indexKeys } from '../join/match.js';
import { Tracker } from '../join/tracker.js';
import type { Budget } from '../limits.js';
import { Scatter } from '../route/scatter.js';
import type { Scope } from '../wasm/scope.js';
import { runAlone, type Work } from '../wasm/work.js';

function* firstRows(scope: Scope, table: Table): Work<Table> {
  const scatter = new Scatter(scope, table);
  const { ids, unique } = yield* indexKeys(scope, scatter.columns, { nullsEqual: true }, new Tracker());
  if (unique) return table;
  const firsts = scope.words(ids, table.numRows).filter((id, row) => id === row);
  return yield* scatter.gather(scope.copyOf(firsts), 0, firsts.length);
}

/** The first of each set of rows that a join on all the columns would call equal. */
export function distinctRows(budget: Budget, table: Table): Table {
  return runAlone(budget, (scope) => firstRows(scope, table));
}
