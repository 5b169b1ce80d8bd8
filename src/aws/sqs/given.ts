import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';

/** Prepares the given queues. */
export function prepareGivens({ region, given }: GivenRequest, { sqs }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.queues, ({ name }) => {
        if (sqs.queues.find(region, name)) return;
        const Policy = policyFor(sqs.queues.arnOf(region, name));
        const queue = sqs.queues.create(region, name, { Policy, FifoQueue: String(name.endsWith('.fifo')) }, {});
        undo.push(() => sqs.deleteQueue(queue));
      }),
  };
}

/** Nothing says whom the real queue admits, and a guess must not fail the template. */
function policyFor(Resource: string): string {
  const Principal = { Service: ['s3.amazonaws.com', 'sns.amazonaws.com'] };
  const Statement = [{ Effect: 'Allow', Principal, Action: 'sqs:SendMessage', Resource }];
  return JSON.stringify({ Version: '2012-10-17', Statement });
}
