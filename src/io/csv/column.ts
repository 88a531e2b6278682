// One column of a file on its way from text to values.
import type { Data } from 'apache-arrow/data';
import { Type } from 'apache-arrow/enum';
import { Field } from 'apache-arrow/schema';
import { fail, show } from '../../base/errors.js';
import { findColumn } from '../../base/names.js';
import type { Resident } from '../../column/resident.js';
import type { Scope } from '../../engine/scope.js';
import type { Work } from '../../engine/work.js';
import { readField } from '../../types/type-like.js';
import { commonDateFormats, DateFormat } from './infer/date-format.js';
import { type Conventions, holdsDates, holdsNumbers, type Reading, Survey, surveyCells } from './infer/survey.js';
import type { CsvOptions } from './options.js';
import { loadFlat, parseCells } from './parse.js';
import { type Block, cellText } from './split/block.js';
import type { Layout } from './split/layout.js';
import { decoderFor } from './split/text-window.js';

/** A call's options, checked and made ready before anything is read. */
export interface Settings {
  readonly options: CsvOptions;
  readonly decoder: TextDecoder;
  /** The fields whose types were given, by name. */
  readonly fields: ReadonlyMap<string, Field>;
  readonly nulls: readonly Uint8Array[];
  readonly dateFormat: DateFormat | undefined;
}

export function readSettings(options: CsvOptions = {}): Settings {
  const { types = {}, nulls = [], dateFormat, encoding } = options;
  return {
    options,
    decoder: decoderFor(encoding),
    fields: new Map(Object.entries(types).map(([name, type]) => [name, readField(name, type)])),
    nulls: nulls.map((text) => new TextEncoder().encode(text)),
    dateFormat: dateFormat === undefined ? undefined : new DateFormat(dateFormat),
  };
}

/** A column's place and name in the file. */
interface Heading {
  readonly index: number;
  readonly name: string;
  /** Whether it is left out if it proves empty, as the unnamed columns that spreadsheets save around a table are. */
  readonly isOptional: boolean;
}

export class CsvColumn {
  readonly #heading: Heading;
  readonly #nulls: readonly Uint8Array[];
  readonly #given: Field | undefined;
  readonly #survey: Survey;
  #reading: Reading | undefined;
  /** Whether it is left out of the result. */
  isFiller = false;

  constructor(heading: Heading, { fields, nulls }: Settings, conventions: Conventions) {
    this.#heading = heading;
    this.#nulls = nulls;
    this.#survey = new Survey(conventions);
    this.#given = fields.get(heading.name);
    if (!this.#given) return;
    const { type } = this.#given;
    this.#reading = {
      type,
      mark: holdsNumbers(type) ? conventions.decimal : undefined,
      dateFormat: holdsDates(type) ? conventions.dateFormat : undefined,
    };
  }

  /** Whether its type is known: it was given, or {@link settle} has been called. */
  get isSettled(): boolean {
    return this.#reading !== undefined;
  }

  /** Its field, once it is settled. */
  get field(): Field {
    return this.#given ?? new Field(this.#heading.name, (this.#reading as Reading).type, true);
  }

  textIn(scope: Scope, block: Block): Resident {
    return block.column(scope, this.#heading.index, this.#heading.name, this.#nulls);
  }

  /** Takes some cells into account for its type. */
  survey(scope: Scope, text: Resident): void {
    this.#survey.add(scope, text);
  }

  /** Chooses its type from the cells surveyed. */
  settle(moreRows: boolean): void {
    this.#reading = this.#survey.choose(moreRows);
    this.isFiller = this.#heading.isOptional && this.#survey.isBlank;
  }

  /** Refuses a cell that would have changed the inferred type. A parser alone would take `007` for 7. */
  check(scope: Scope, text: Resident, block: Block): void {
    const requires = this.isFiller ? 0 : this.#reading?.requires;
    if (requires === undefined) return;
    const [, row] = surveyCells(scope, text, requires);
    if (row < text.length) this.#refuse(cellText(scope, text, row), block.lineOf(row));
  }

  /** The values of some of its cells, which are in `block` unless they are known to fit. */
  parse(scope: Scope, text: Resident, block?: Block): Work<Data> {
    return parseCells(scope, text, this.field, this.#reading as Reading, (row) =>
      this.#refuse(cellText(scope, text, row), block?.lineOf(row)),
    );
  }

  /** The same for surveyed cells that were kept outside the arena. */
  *parseKept(scope: Scope, data: Data): Work<Data> {
    return yield* this.parse(scope, yield* loadFlat(scope, this.#heading.name, data));
  }

  /** Whether its values are its text as it stands. */
  get isText(): boolean {
    return this.#reading?.type.typeId === Type.Utf8;
  }

  #refuse(cell: string, line: number | undefined): never {
    const { name, type } = this.field;
    const place = `${line ? `Line ${line} of the` : 'The'} CSV has ${show(cell)} in column ${show(name)}`;
    let fix = 'list the cell in nulls if it means no value';
    if (holdsDates(type) && /\d/.test(cell)) fix = 'pass a dateFormat, such as "DD/MM/YYYY"';
    else if (holdsNumbers(type) && /\d[,. ]\d/.test(cell)) fix = 'say which mark is the decimal one, with decimal';
    const cause = this.#given
      ? `which ${type} cannot hold exactly`
      : `which was ${this.isFiller ? 'left out as empty' : `read as ${type}`} from the first rows`;
    return fail(
      'TYPE_MISMATCH',
      `${place}, ${cause}. Pass { types: { ${show(name)}: "text" } } or another type, or ${fix}.`,
    );
  }
}

/** The columns to read, in the order of the result. */
export function chooseColumns({ names, delimiter }: Layout, settings: Settings): CsvColumn[] {
  const { options, fields, dateFormat } = settings;
  const { columns, decimal, header = true } = options;
  const headings = names.map((given, index): Heading => {
    const name = given || `column_${index + 1}`;
    return { index, name, isOptional: given === '' && header === true && !columns };
  });
  for (const name of fields.keys()) findColumn(headings, name, 'the CSV');
  const conventions = { delimiter, decimal, dateFormat, dateFormats: dateFormat ? [dateFormat] : commonDateFormats() };
  const wanted = columns?.map((name) => findColumn(headings, name, 'the CSV')) ?? headings;
  return wanted.map((heading) => new CsvColumn(heading, settings, conventions));
}
