import { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import type { Field } from 'apache-arrow/schema';
import { Null } from 'apache-arrow/type';
import { Chunked } from '../../../column/arrow/chunked.js';
import { load } from '../../../column/arrow/load.js';
import { share } from '../../../column/arrow/share.js';
import { store } from '../../../column/arrow/store.js';
import { castColumn } from '../../../column/cast/cast-column.js';
import { fromScalars } from '../../../column/plain/from-values.js';
import type { Scalar } from '../../../column/plain/scalars.js';
import { shapeOf } from '../../../column/shape.js';
import { take } from '../../../column/take.js';
import type { Scope } from '../../../engine/scope.js';
import type { Work } from '../../../engine/work.js';
import { fitsType, withType } from '../../../types/traits.js';

/** A column of `rows` equal values: a folder's, or nulls for a column that a file lacks. */
export function* constantColumn(outer: Scope, field: Field, value: Scalar, rows: number): Work<Data> {
  const scope = outer.child();
  const one = new Chunked(field, [value === null ? new Data(new Null(), 0, 1, 1) : fromScalars([value], field.type)]);
  const resident = yield* load(scope, yield* shapeOf(scope, one), one);
  const indices = { ptr: scope.filled(rows * 4, 0), rows, padded: false };
  const data = store(scope, yield* take(scope, resident, indices));
  scope.close();
  return data;
}

/** A file's decoded column in the dataset's type: widened, and with nulls for the members of structs that it lacks. */
export function* conform(scope: Scope, field: Field, data: Data): Work<Data> {
  const { type } = field;
  if (data.typeId === Type.Null) return yield* constantColumn(scope, field, null, data.length);
  if (!type.children && !fitsType(data.type, type)) {
    const cast = yield* castColumn(scope, new Chunked(withType(field, data.type), [data]), type);
    return yield* share(scope, yield* shapeOf(scope, cast), cast);
  }
  const own = new Map<string, Data>(data.children.map((child, i) => [data.type.children[i].name, child]));
  const children: Data[] = [];
  for (const member of type.children ?? []) {
    const child = own.get(member.name);
    children.push(yield* child ? conform(scope, member, child) : constantColumn(scope, member, null, data.length));
  }
  return new Data(type, 0, data.length, data.nullCount, data.buffers, children);
}
