import { type RecordProperties, recordsHandler } from './records.ts';

export const recordSet = recordsHandler<RecordProperties>(
  (properties) => [properties],
  ({ properties }) => properties.Name,
);
