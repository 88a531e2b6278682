// The footer's structures, as the writer's own version of hyparquet has them.
import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';

type Footer = Parameters<typeof writeMetadata>[1];

export type SchemaElement = Footer['schema'][number];
export type RowGroup = Footer['row_groups'][number];
export type ColumnChunk = RowGroup['columns'][number];
export type ColumnMetaData = NonNullable<ColumnChunk['meta_data']>;
