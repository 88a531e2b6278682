// Arrow's writers store their own schema in the footer. It holds things that Parquet's can't: a timestamp's zone, that
// an integer is a duration, and that some bytes are a number. It is looked into only where the Parquet schema leads,
// never decoded whole, so that a damaged one can't run away.
import type { TimeUnit } from 'apache-arrow/enum';
import { Duration } from 'apache-arrow/fb/duration';
import type { Field } from 'apache-arrow/fb/field';
import { Message } from 'apache-arrow/fb/message';
import { Schema } from 'apache-arrow/fb/schema';
import { Timestamp } from 'apache-arrow/fb/timestamp';
import { Type } from 'apache-arrow/fb/type';
import { ByteBuffer } from 'flatbuffers';
import { fromBase64 } from '../../../runtime/base64.js';

/** The footer's key for the Arrow schema. */
export const ARROW_SCHEMA_KEY = 'ARROW:schema';

/** What the writer's Arrow schema says of one field. */
export interface Hint {
  readonly zone?: string | undefined;
  readonly duration?: TimeUnit | undefined;
  /** Polars stores its 128-bit integers as bare bytes, and gives them the bounds of numbers. */
  readonly isNumber?: boolean;
  child(index: number): Hint | undefined;
}

function hintOf(field: Field | null): Hint | undefined {
  if (!field) return undefined;
  const type = field.typeType();
  const zone = type === Type.Timestamp ? field.type(new Timestamp())?.timezone() : undefined;
  const unit = type === Type.Duration ? field.type(new Duration())?.unit() : undefined;
  return {
    zone: /^[\w+:/-]{1,64}$/.test(zone ?? '') ? zone : undefined,
    duration: unit >= 0 && unit <= 3 ? unit : undefined,
    isNumber: type === Type.Int || type === Type.FloatingPoint,
    child: (index) => (index < field.childrenLength() ? hintOf(field.children(index)) : undefined),
  };
}

/** The hints in a footer's Arrow schema, with the columns as children. Undefined if there is none to read. */
export function readArrowHints(base64: string | undefined): Hint | undefined {
  const bytes = base64 && fromBase64(base64);
  if (!bytes) return undefined;
  // The message follows its length, and since Arrow 0.15 a marker before that.
  const buffer = new ByteBuffer(bytes.subarray(bytes[3] === 0xff ? 8 : 4));
  const schema: Schema | null = Message.getRootAsMessage(buffer).header(new Schema());
  return { child: (index) => (schema && index < schema.fieldsLength() ? hintOf(schema.fields(index)) : undefined) };
}
