import { type InZone, type RecordProperties, recordsHandler } from './records.ts';

const NAME_LENGTH = 128;

export const recordSetGroup = recordsHandler<InZone & { RecordSets?: RecordProperties[] }>(
  ({ RecordSets = [] }) => RecordSets,
  (resource) => resource.generateName(NAME_LENGTH),
);
