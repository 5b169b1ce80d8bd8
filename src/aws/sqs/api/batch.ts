import { ApiError } from '../../../lib/api-error.ts';

const MAX_ENTRIES = 10;

type Identified = { Id: string | undefined };
type Failure = Identified & { SenderFault: boolean; Code: string; Message: string };

/** Runs a batch as SQS and SNS both do: a faulty list is refused, and each entry succeeds or fails alone. */
export function runBatch<Entry extends Identified, Result>(
  entries: Entry[] = [],
  run: (entry: Entry) => Result,
): { Successful: (Result & Identified)[]; Failed: Failure[] } {
  checkIds(entries.map((entry) => entry.Id ?? ''));
  const Successful = [];
  const Failed = [];
  for (const entry of entries) {
    try {
      Successful.push({ ...run(entry), Id: entry.Id });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      Failed.push({ Id: entry.Id, SenderFault: true, Code: error.code, Message: error.message });
    }
  }
  return { Successful, Failed };
}

function checkIds(ids: string[]): void {
  if (ids.length === 0) throw new ApiError('EmptyBatchRequest', "The batch request doesn't contain any entries.");
  if (ids.length > MAX_ENTRIES) {
    const message = `Maximum number of entries per request are ${MAX_ENTRIES}. You have sent ${ids.length}.`;
    throw new ApiError('TooManyEntriesInBatchRequest', message);
  }
  if (!ids.every((id) => /^[\w-]{1,80}$/.test(id))) {
    throw new ApiError(
      'InvalidBatchEntryId',
      'A batch entry id can only contain alphanumeric characters, hyphens and underscores. It can be at most 80 letters long.',
    );
  }
  const repeated = ids.find((id, index) => ids.indexOf(id) < index);
  if (repeated) throw new ApiError('BatchEntryIdsNotDistinct', `Id ${repeated} repeated.`);
}
