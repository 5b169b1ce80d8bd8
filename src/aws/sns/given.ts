import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';

/** Prepares the given topics. */
export function prepareGivens({ region, given }: GivenRequest, { sns }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.topics, ({ name }) => {
        if (sns.hasTopic(sns.topics.arnOf(region, name))) return;
        const { arn } = sns.topics.create(region, name, name.endsWith('.fifo') ? { FifoTopic: 'true' } : {}, {});
        undo.push(() => sns.deleteTopic(arn));
      }),
  };
}
