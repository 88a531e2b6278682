import type { Data } from 'apache-arrow/data';
import type { Field } from 'apache-arrow/schema';
import { show } from '../../../base/errors.js';
import type { Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import type { Gathered } from '../../../filter/selection.js';
import { Selection } from '../../../filter/selection.js';
import type { Condition } from '../../../filter/where.js';
import { decodeColumn } from '../decode/column.js';
import { Workspace } from '../decode/workspace.js';
import { blame } from '../format/damage.js';
import type { Chunk } from '../format/metadata.js';
import type { Part } from './bounds.js';
import { conform, constantColumn } from './conform.js';

/** What a scan wants of each row group. */
export interface Query {
  readonly fields: readonly Field[];
  readonly conditions: readonly Condition[];
}

/** One row group, as far as it has been decoded. */
interface Decoding extends Part {
  readonly bytesOf: (chunk: Chunk) => Uint8Array;
  readonly workspace: Workspace;
  readonly decoded: Map<Field, Data>;
}

function* columnOf(scope: Scope, { member, group, bytesOf, workspace, decoded }: Decoding, field: Field): Work<Data> {
  let data = decoded.get(field);
  if (data) return data;
  const { file, footer, constants } = member;
  const node = footer.columns.get(field.name);
  if (node) {
    const place = `column ${show(field.name)} of ${file.name}`;
    const stored = blame(place, () => decodeColumn(node, group, bytesOf, workspace), scope.budget.signal);
    data = yield* conform(scope, field, stored);
  } else data = yield* constantColumn(scope, field, constants.get(field.name) ?? null, group.numRows);
  decoded.set(field, data);
  yield group.numRows;
  return data;
}

/** Turns a row group's bytes into its rows that pass. Filtered columns go first, so that the rest may not be needed. */
export function* readPart(
  scope: Scope,
  part: Part,
  bytesOf: (chunk: Chunk) => Uint8Array,
  query: Query,
): Work<Gathered[]> {
  const rows = part.group.numRows;
  const workspace = new Workspace(scope.budget, `Decoding a row group of ${part.member.file.name}`);
  const decoding: Decoding = { ...part, bytesOf, workspace, decoded: new Map() };
  const selection = query.conditions.length > 0 ? new Selection(scope, rows) : undefined;
  for (const condition of query.conditions) {
    yield* (selection as Selection).narrow(condition, yield* columnOf(scope, decoding, condition.field));
    if (!selection?.has(1)) return [];
  }
  const columns: Data[] = [];
  for (const field of query.fields) columns.push(yield* columnOf(scope, decoding, field));
  return selection ? yield* selection.gather(query.fields, columns) : [{ rows, columns }];
}
