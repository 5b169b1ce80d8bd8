import type { StaticOperationSchema } from '@smithy/types';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import type { Queue } from '../queues.ts';

/** Declares an action on the queue that `QueueUrl` names. A batch action is authorised as the single one. */
export function queueAction<Input extends { QueueUrl: string | undefined }, Output>(
  schema: StaticOperationSchema,
  handle: (queue: Queue, input: Input, call: Call) => Output | Promise<Output>,
): Action<Input> {
  const queueOf = ({ QueueUrl = '' }: Input, { services, region }: Call): Queue =>
    services.sqs.queues.getByUrl(region, QueueUrl);
  return action<Input, Output>(schema, (input, call) => handle(queueOf(input, call), input, call), {
    policyAction: schema[2].replace(/Batch$/, ''),
    resources: (input, call) => [queueOf(input, call).arn],
    resourcePolicy: (input, call) => parseJsonObject(queueOf(input, call).attributes.Policy ?? ''),
  });
}
