// The types of `joinRows`. The result's names follow the rules of output/names.ts.
import type { Limits } from '../../base/limits.js';

/** A row of an array that is typed as `any`, as JSON.parse gives it. */
// biome-ignore lint/suspicious/noExplicitAny: what came in unchecked goes out unchecked
export type AnyRow = Record<string, any>;
/** The name of a property. A row's type comes from the rows, and never from the names given for its keys. */
type NameOf<T> = keyof NoInfer<T> & string;

/** A key of a row: the name of one of its properties, or a function that gives the key. */
export type RowKey<T> = NameOf<T> | ((row: T) => unknown);
/** One key, or the several parts of one. */
export type RowKeys<T> = RowKey<T> | readonly RowKey<T>[];
/** The name of a property of `T`, or several. */
export type Names<T> = NameOf<T> | readonly NameOf<T>[];
/** The name of a property that both sides have, or several. */
export type SharedNames<L, R> = (NameOf<L> & NameOf<R>) | readonly (NameOf<L> & NameOf<R>)[];

export type How = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';
export type Clash = 'suffix' | 'right' | 'error';
export type Validate = '1:1' | '1:m' | 'm:1' | 'm:m';

/** The keys of a join of two arrays. */
export type ArrayKeys<On, LeftOn, RightOn> =
  | {
      /** The key, where both sides name it alike. */
      on: On;
      leftOn?: undefined;
      rightOn?: undefined;
    }
  | {
      on?: undefined;
      /** The left's key, with `rightOn`. */
      leftOn: LeftOn;
      /** The right's key, with `leftOn`. */
      rightOn: RightOn;
    };

/** The keys of a join to a RowIndex, which has its own. */
export type IndexKeys<On, LeftOn, RightOn> =
  | {
      /** The left's key, by name. */
      on: On;
      leftOn?: undefined;
      rightOn?: undefined;
    }
  | {
      on?: undefined;
      /** The left's key. */
      leftOn: LeftOn;
      /** If it is given, the key that the RowIndex was built on. */
      rightOn?: RightOn;
    };

/** The options that go with any kind of output. */
export interface MatchOptions<H, V = Validate> extends Limits {
  /** The kind of join. Default `'inner'`, or `'left'` with `as`. */
  how?: H;
  /** Whether a null key matches a null key. Default false. */
  nullsEqual?: boolean;
  /** Refuses a repeated key on each side called `1`. */
  validate?: V;
}

/** The options of a join that merges each pair of rows into one object. */
export interface MergeOptions<H, Suffix, Prefix, C, Indicator, Coalesce> extends MatchOptions<H> {
  /** Added to a right property's name that clashes. Default `'_right'`. */
  suffix?: Suffix;
  /** Put before the name of every property that comes from the right, whether it clashes or not. */
  prefix?: Prefix;
  /** What becomes of a name that both sides have: the right's gets the `'suffix'` (the default), the `'right'`'s replaces the left's, or it is an `'error'`. */
  clash?: C;
  /** Adds a property of this name, which says where each row came from: `'left'`, `'right'` or `'both'`. */
  indicator?: Indicator;
  /** Drops the right's keys, and gives the left's the value of whichever side is present. Default true. */
  coalesce?: Coalesce;
  select?: undefined;
  as?: undefined;
}

type NoMerging = { [Name in 'suffix' | 'prefix' | 'clash' | 'indicator' | 'coalesce']?: undefined };
type NullIf<H, Kinds> = H extends Kinds ? null : never;
type RightArgument<R, H> = H extends 'semi' | 'anti' ? null : R | NullIf<H, 'left' | 'full'>;

/** The options of a join whose rows the caller makes. */
export interface SelectOptions<L, R, H, T> extends MatchOptions<H>, NoMerging {
  /** Makes each output row. A missing side is null. */
  select: (left: L | NullIf<H, 'right' | 'full'>, right: RightArgument<R, H>) => T;
  as?: undefined;
}

/** The options of a join that puts each left row's matches inside it. */
export interface NestOptions<H, As, V> extends MatchOptions<H, V>, NoMerging {
  /** The property for the matches: an array, or the one match or null if `validate` says that the right is unique. */
  as: As;
  select?: undefined;
}

/** Any options of `joinRows` for two arrays. A result is typed more exactly when its options are written in the call. */
export type JoinRowsOptions<L, R> = ArrayKeys<SharedNames<L, R>, RowKeys<L>, RowKeys<R>> & AnyOutput<L, R>;

export type AnyOutput<L, R> =
  | MergeOptions<How, string, string, Clash, string, boolean>
  | SelectOptions<L, R, How, unknown>
  | NestOptions<'left' | 'inner', string, Validate>;

/** The same properties as one object type, which an editor shows in full. */
type Flat<T> = { -readonly [Name in keyof T]: T[Name] } & {};
type NamesOf<T> = T extends unknown ? `${Exclude<keyof T, symbol>}` : never;
type ListOf<Keys> = [Keys] extends [readonly unknown[]] ? Keys : [Keys];
type IsUnion<T, Whole = T> = T extends unknown ? ([Whole] extends [T] ? false : true) : never;

/** Whether the types say exactly which keys these are. */
type AreKnown<Keys> = Keys extends readonly []
  ? true
  : Keys extends readonly [infer First, ...infer Rest]
    ? true extends IsUnion<First>
      ? false
      : AreKnown<Rest>
    : false;

/** Each `[left, right]` pair of keys that are both given by name, and so can become one property. */
type NamedPairs<Left, Right> = [Left, Right] extends [
  readonly [infer A, ...infer RestA],
  readonly [infer B, ...infer RestB],
]
  ? ([A, B] extends [string, string] ? [A, B] : never) | NamedPairs<RestA, RestB>
  : never;

type RightKeyOf<Pairs, Name = string> = Pairs extends [Name, infer Right] ? Right : never;

/** What a left property holds in a row that has no left side: its right key's value, or null. */
type StandIn<R, Key> = [Key] extends [never]
  ? null
  : Exclude<R[Key & keyof R], undefined> | (undefined extends R[Key & keyof R] ? null : never);

type LeftPart<L, R, H, Pairs, Replaced> = {
  [Name in keyof L as NamesOf<Pick<L, Name>> extends Replaced ? never : Exclude<Name, symbol>]:
    | L[Name]
    | (H extends 'right' | 'full' ? StandIn<R, RightKeyOf<Pairs, Name>> : never);
};

type Suffixed<Name extends string, Taken, Suffix extends string> = Name extends Taken ? `${Name}${Suffix}` : Name;

type RightPart<R, H, Dropped, Taken, Suffix extends string, Prefix extends string> = {
  [Name in keyof R as Name extends Dropped | symbol
    ? never
    : Suffixed<`${Prefix}${Exclude<Name, symbol>}`, Taken, Suffix>]: R[Name] | NullIf<H, 'left' | 'full'>;
};

type Origin<H> = H extends 'anti' ? 'left' : 'both' | (H extends 'full' ? 'left' | 'right' : H & ('left' | 'right'));
type Added<Name extends string, Value> = string extends Name ? Record<string, unknown> : Record<Name, Value>;

type BothSides<L, R, H, Pairs, Suffix extends string, Prefix extends string, C> = LeftPart<
  L,
  R,
  H,
  Pairs,
  C extends 'right' ? `${Prefix}${Exclude<NamesOf<R>, RightKeyOf<Pairs>>}` : never
> &
  RightPart<R, H, RightKeyOf<Pairs>, C extends 'right' ? never : NamesOf<L>, Suffix, Prefix>;

/** Where the types leave the right's key open, any of the right's properties may be the one that is dropped. */
type WithKeys<L, R, H, Left, Right, Suffix extends string, Prefix extends string, C, Coalesce> = Coalesce extends false
  ? BothSides<L, R, H, never, Suffix, Prefix, C>
  : AreKnown<Left> | AreKnown<Right> extends true
    ? BothSides<L, R, H, NamedPairs<Left, Right>, Suffix, Prefix, C>
    : BothSides<L, Partial<R>, H, never, Suffix, Prefix, C>;

/** Where the types don't list the output's names, only a left row that is always there and whole is known. */
type Loose<L, R, H, C, Indicator> = Record<
  string,
  L[keyof L] | R[keyof R] | null | ([Indicator] extends [never] ? never : Origin<H>)
> &
  (string extends keyof L ? unknown : [H, C] extends ['inner' | 'left', 'suffix' | 'error'] ? L : unknown);

/** A row of the output of a join that merges rows. */
export type Merged<
  L,
  R,
  H,
  LeftOn,
  RightOn,
  Suffix extends string,
  Prefix extends string,
  C,
  Indicator extends string,
  Coalesce,
> = H extends 'semi' | 'anti'
  ? [Indicator] extends [never]
    ? L
    : Flat<L & Added<Indicator, Origin<H>>>
  : string extends keyof L | keyof R | Suffix | Prefix
    ? Loose<L, R, H, C, Indicator>
    : Flat<
        WithKeys<L, R, H, ListOf<LeftOn>, ListOf<RightOn>, Suffix, Prefix, C, Coalesce> & Added<Indicator, Origin<H>>
      >;

/** A row of the output of a join with `as`. */
export type Nested<L, R, H, As extends string, V> = Flat<
  { [Name in keyof L as string extends As ? Name : Exclude<Name, As>]: L[Name] } & Added<
    As,
    V extends '1:1' | 'm:1' ? R | NullIf<H, 'left'> : R[]
  >
>;
