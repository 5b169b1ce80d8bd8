import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';

/** Prepares the given functions. */
export function prepareGivens({ region, given }: GivenRequest, { iam, lambda }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.functions, ({ name, role }) => {
        if (lambda.functions.find(region, name)) return;
        const settings = { Role: iam.roles.get(role).arn, Runtime: 'provided.al2023', Handler: 'bootstrap' };
        const made = lambda.functions.create(region, name, settings, { kind: 'given' });
        undo.push(() => lambda.functions.forget(made));
      }),
  };
}
