// Arrow has no UUID type. A UUID column is FixedSizeBinary(16) whose field names the extension `arrow.uuid`.
import type { Field } from 'apache-arrow/schema';
import { valueType } from './traits.js';

export const UUID_BYTES = 16;

const EXTENSION_NAME = 'ARROW:extension:name';

/** The metadata that marks a field as one of UUIDs. */
export function uuidMetadata(): Map<string, string> {
  return new Map([
    [EXTENSION_NAME, 'arrow.uuid'],
    ['ARROW:extension:metadata', ''],
  ]);
}

/** Whether a field's values are UUIDs. */
export function isUuid({ type, metadata }: Field): boolean {
  return metadata?.get(EXTENSION_NAME) === 'arrow.uuid' && valueType(type).byteWidth === UUID_BYTES;
}
