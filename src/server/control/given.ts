import type { StackIdentity } from '../../engine/records.ts';
import { arn } from '../../protocol/regions.ts';
import type { GivenRequest, GivenValue } from '../../protocol/given.ts';
import { missingObjects, putObjects, supplyBuckets } from '../../services/given/buckets.ts';
import { eachGiven } from '../../services/given/conflict.ts';
import { prepareKeys, supplyEc2 } from '../../services/given/ec2.ts';
import { supplyValues } from '../../services/given/values.ts';
import { supplyZones } from '../../services/given/zones.ts';
import type { Parts } from '../parts.ts';

/** The stack that given exports appear to come from. */
const EXPORTER = 'stackyard-given';

/** Makes what is missing of what a template expects in the account. A request that is refused changes nothing. */
export async function supplyGiven(parts: Parts, request: GivenRequest): Promise<object> {
  const { services, engine } = parts;
  const { region, given } = request;
  const keys = await prepareKeys(given.keyPairs);
  const objects = await missingObjects(services.s3, given.buckets);
  await services.ec2.change(region, (state) => {
    const undo: (() => void)[] = [];
    try {
      supplyEc2(state, given, keys, undo);
      supplyZones(services.route53, request, undo);
      supplyValues(services, request, undo);
      supplyBuckets(services.s3, request, undo);
      eachGiven(given.exports, (each) => {
        engine.exports.checkNames(...exportOf(parts, region, each));
        engine.exports.checkInUse(...exportOf(parts, region, each));
      });
    } catch (error) {
      for (const step of undo.reverse()) step();
      throw error;
    }
    for (const each of given.exports) engine.exports.publish(...exportOf(parts, region, each));
    services.customAnswers.replace(request);
  });
  await services.route53.published();
  await putObjects(services.s3, objects);
  await services.context.store.synced();
  return {};
}

/** Each has an exporter of its own, so that it follows a stack's rules: it may change until it is imported. */
function exportOf(
  { services }: Parts,
  region: string,
  { name, value }: GivenValue,
): [StackIdentity, { key: string; exportName: string; value: string }[]] {
  const account = services.context.accountId;
  const id = arn({ service: 'cloudformation', region, account, resource: `stack/${EXPORTER}/${name}` });
  return [{ id, name: EXPORTER, region, strict: false }, [{ key: name, exportName: name, value }]];
}
