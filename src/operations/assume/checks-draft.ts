import { STACK_TYPE } from '../../lib/statuses.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Given } from '../../protocol/control/given.ts';
import { activeMembers } from '../../template/conditions.ts';
import { Evaluator } from '../../template/functions/evaluator.ts';
import { UNKNOWN } from '../../template/model.ts';
import { textOf } from '../../template/values.ts';
import { emptyAccount } from './account.ts';
import { assumptionsFor } from './assumptions.ts';
import { uploadedAs } from './local-files.ts';
import { attempt, Reading } from './reading.ts';
import { withoutMacros } from './without-macros.ts';

/** What `stackyard init` writes. */
export interface ChecksDraft {
  /** A parameter that has no value here is left to the deployment, which gives it the default VPC. */
  parameters: { name: string; value?: string; description?: string }[];
  given: Given;
  withheld: string[];
  /** The outputs that hold the URL of something that answers here. */
  urls: string[];
}

/** Each account has a default VPC with an id of its own, so a file cannot name it. */
const DEFAULT_VPC = 'vpc-0';
const SERVES =
  /^AWS::(EC2::(Instance|EIP)|ElasticLoadBalancing(V2)?::LoadBalancer|Route53::RecordSet|CloudFront::Distribution)$/;
const SERVING_HOST = 'serves.invalid';

/** Works out the assumptions for an empty account, to which needed stacks will add the `exported` names. */
export function draftChecks(
  request: DeployRequest,
  { exported, boot }: { exported: string[]; boot: boolean },
): ChecksDraft {
  const { file, texts, name: stackName, region } = request;
  const account = {
    ...emptyAccount(),
    defaultVpc: DEFAULT_VPC,
    has: (_: string, name: string) => name === DEFAULT_VPC,
    exports: new Map(exported.map((name) => [name, UNKNOWN])),
  };
  const subject = { file, texts, uploadedAs, stackName, region, parameters: request.parameters, boot };
  const { parameters, given, withheld } = assumptionsFor(subject, account);
  for (const item of Object.values(given).flat() as { vpc?: string }[]) if (item.vpc === DEFAULT_VPC) delete item.vpc;
  const unnamed = given.exports.filter(({ value }) => value === DEFAULT_VPC);
  given.exports = given.exports.filter((each) => !unnamed.includes(each));
  withheld.push(
    ...unnamed.map(({ name }) => `${name} must be the default VPC, which a file cannot name. Test with --assume.`),
  );

  const values = { ...request.parameters, ...Object.fromEntries(parameters.map(({ name, value }) => [name, value])) };
  const names = { accountId: account.id, region, stackName };
  const reading = Reading.of(withoutMacros(texts[file] ?? '', values, names), values, names);
  return {
    parameters: Object.entries(values).map(([name, value]) => ({
      name,
      value: value === DEFAULT_VPC ? undefined : value,
      description: reading?.template.parameters.get(name)?.description,
    })),
    given,
    withheld,
    urls: reading && boot ? urlOutputs(reading) : [],
  };
}

/** Lists the files that the assumptions for an empty account would take from the template's repository. */
export function filesToUpload({ file, texts, name, region, parameters }: DeployRequest, boot: boolean): string[] {
  const files = new Set<string | undefined>();
  const noting: typeof uploadedAs = (key, template) => {
    const found = uploadedAs(key, template);
    files.add(found);
    return found;
  };
  assumptionsFor({ file, texts, uploadedAs: noting, stackName: name, region, parameters, boot }, emptyAccount());
  return [...files].filter((each) => each !== undefined);
}

function urlOutputs({ scope, template }: Reading): string[] {
  const hostOf = (logicalId: string): string =>
    SERVES.test(template.resourceTypes.get(logicalId) ?? '') ? SERVING_HOST : 'other';
  const evaluator = new Evaluator(scope, {
    ref: hostOf,
    // Only its name tells that a nested stack's output is a URL.
    attribute: (logicalId, name) =>
      template.resourceTypes.get(logicalId) === STACK_TYPE && /url$/i.test(name)
        ? `http://${SERVING_HOST}`
        : hostOf(logicalId),
    importValue: () => 'other',
  });
  return activeMembers(scope, 'Outputs').flatMap(([key, { Value }]) => {
    const text = textOf(attempt(() => evaluator.evaluate(Value, ['Outputs', key, 'Value']))) ?? '';
    return /^https?:\/\/\S+$/.test(text) && URL.parse(text)?.hostname === SERVING_HOST ? key : [];
  });
}
