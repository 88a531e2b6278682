import { Type } from 'apache-arrow/enum';
import { Field, Schema } from 'apache-arrow/schema';
import type { DataType } from 'apache-arrow/type';
import { fail, show } from '../../base/errors.js';
import { checkSize } from '../../column/plain/read-plain.js';
import type { Scalar } from '../../column/plain/scalars.js';
import { adoptType, withChildren, withType } from '../../types/traits.js';
import { commonType } from '../../types/widen.js';
import { folderScalar, folderType, folderValues } from './hive.js';
import type { Contents, Member, OpenFile } from './member.js';

/** Fields by name, in the order first seen. `clash` is called on two whose types have nothing in common. */
function uniteFields<Clash>(
  ours: readonly Field[],
  theirs: readonly Field[],
  clash: (their: Field) => Clash,
): Field[] | Clash {
  const others = new Map(theirs.map((field) => [field.name, field]));
  const united: Field[] = [];
  for (const field of ours) {
    const other = others.get(field.name);
    others.delete(field.name);
    const type = other ? uniteTypes(field.type, other.type) : field.type;
    if (!type) return clash(other as Field);
    const nullable = field.nullable || (other?.nullable ?? true);
    united.push(type === field.type && nullable === field.nullable ? field : withType(field, type, nullable));
  }
  return [...united, ...[...others.values()].map((field) => withType(field, field.type, true))];
}

function uniteTypes(a: DataType, b: DataType): DataType | undefined {
  if (!a.children || a.typeId !== b.typeId) return commonType(a, b);
  const children = uniteFields(a.children, b.children, () => undefined);
  return children && withChildren(a, children);
}

function storedFields(files: readonly OpenFile[]): Field[] {
  const fieldsOf = ({ footer }: OpenFile): Field[] => [...footer.columns.values()].map((node) => node.field);
  return files.slice(1).reduce((fields, opened, before) => {
    const clash = ({ name, type }: Field): never => {
      const typeIn = ({ footer }: OpenFile): DataType | undefined => footer.columns.get(name)?.field.type;
      const earlier = files.slice(0, before + 1).filter((each) => (typeIn(each)?.typeId ?? Type.Null) !== Type.Null);
      const other = earlier.find((each) => !uniteTypes(typeIn(each) as DataType, type)) ?? earlier[0];
      return fail(
        'SCHEMA_MISMATCH',
        `Column ${show(name)} is ${typeIn(other)} in ${other.file.name} but ${type} in ${opened.file.name}, ` +
          'and no type holds both without loss. Open them as separate datasets.',
      );
    };
    checkSize(0, fields.length);
    return uniteFields(fields, fieldsOf(opened), clash);
  }, fieldsOf(files[0]));
}

/** The one schema of some files: their columns by name, and then their folders'. A stored column wins over a folder. */
export function unite(files: readonly OpenFile[]): Pick<Contents, 'schema' | 'members'> {
  const fields = new Map(storedFields(files).map((field) => [field.name, field]));
  const folders = files.map(({ file }) => folderValues(file.path));
  for (const name of new Set(folders.flatMap((values) => [...values.keys()]))) {
    if (fields.has(name)) continue;
    fields.set(name, new Field(name, folderType(folders.map((values) => values.get(name) ?? null)), true));
  }
  checkSize(0, fields.size);

  const members = files.map(({ file, footer }, i): Member => {
    const constants = new Map<string, Scalar>();
    for (const [name, text] of folders[i]) {
      if (footer.columns.has(name)) continue;
      const { type } = fields.get(name) as Field;
      const value = folderScalar(text, type);
      if (value === undefined) {
        const other = files.find((each) => each.footer.columns.has(name)) ?? files[i];
        fail(
          'SCHEMA_MISMATCH',
          `Column ${show(name)} is ${type} in ${other.file.name}, but the folder of ${file.name} gives ${show(text)}.`,
        );
      }
      constants.set(name, value);
    }
    return { file, footer, constants };
  });
  // Copies, so that nothing a caller does to a schema reaches a cached footer.
  const own = [...fields.values()].map(
    (field) => new Field(field.name, adoptType(field.type, 'A column'), field.nullable),
  );
  return { schema: new Schema(own), members };
}
