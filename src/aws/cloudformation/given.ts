import type { Engine } from '../../engine/engine.ts';
import type { StackIdentity } from '../../engine/state/records.ts';
import { arn } from '../../lib/regions.ts';
import type { GivenRequest, GivenValue } from '../../protocol/control/given.ts';
import type { ResolvedOutput } from '../../template/model.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';

/** The stack that given exports appear to come from. */
const EXPORTER = 'stackyard-given';

/** Prepares the given exports, and the given answers of custom resources. */
export function prepareGivens(request: GivenRequest, services: Services, { exports }: Engine): PreparedGivens {
  const { region, given } = request;
  const account = services.context.accountId;
  // Each export has an exporter of its own, so that it follows a stack's rule: it may change until it is imported.
  const exportOf = ({ name, value }: GivenValue): [StackIdentity, ResolvedOutput[]] => {
    const id = arn({ service: 'cloudformation', region, account, resource: `stack/${EXPORTER}/${name}` });
    return [{ id, name: EXPORTER, region, strict: false }, [{ key: name, exportName: name, value }]];
  };
  return {
    make() {
      eachGiven(given.exports, (each) => {
        exports.checkNames(...exportOf(each));
        exports.checkInUse(...exportOf(each));
      });
    },
    commit() {
      for (const each of given.exports) exports.publish(...exportOf(each));
      services.customAnswers.replace(request);
    },
  };
}
