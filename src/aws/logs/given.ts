import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';

/** Prepares the given log groups. */
export function prepareGivens({ region, given }: GivenRequest, { logs }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.logGroups, ({ name }) => {
        if (logs.findGroup(region, name)) return;
        const group = logs.createGroup(region, name);
        undo.push(() => logs.deleteGroup(group));
      }),
  };
}
