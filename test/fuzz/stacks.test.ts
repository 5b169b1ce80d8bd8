import { beforeAll, expect, test } from 'vitest';
import { REAL_TYPES } from '../../src/aws/resource-types.ts';
import { resourceSchema } from '../../src/schemas/resource-schemas.ts';
import { usesOfResource } from '../../src/template/functions/uses.ts';
import { findingsIn } from '../check/support.ts';
import { fuzz, ODD_TEXTS } from './fuzz.ts';
import { CAPABILITIES, deployEveryType, EVERY_TYPE, requireNoFault, useServer } from './server.ts';

const aws = useServer();
const { Resources: RESOURCES } = EVERY_TYPE;
beforeAll(async () => expect(await (await deployEveryType(aws)).delete()).toBe('DELETE_COMPLETE'));

/** A resource and all that it depends on. */
function closureOf(name) {
  const needed = usesOfResource(name, RESOURCES[name]).filter((use) => use.name in RESOURCES);
  return Object.assign({ [name]: RESOURCES[name] }, ...needed.map((use) => closureOf(use.name)));
}

/** A value that passes the schema, and so reaches the handler. */
function conforming(dice, schema, type, references, depth = 0) {
  const inner = (of) => conforming(dice, schema, of, references, depth + 1);
  if (type.allowed) return dice.pick(type.allowed);
  switch (type.kind) {
    case 'string':
      return references.length > 0 && dice.oneIn(4) ? { Ref: dice.pick(references) } : dice.pick(ODD_TEXTS);
    case 'integer':
    case 'number':
      return dice.pick([0, 1, -1, 2, 60, 65_536, 2 ** 31, 1e20]);
    case 'boolean':
      return dice.oneIn(2);
    case 'list':
      return dice.some(2, () => inner(type.of));
    case 'map':
      return Object.fromEntries(dice.some(2, () => [dice.pick(ODD_TEXTS), inner(type.of)]));
    case 'union':
      return inner(dice.pick(type.of));
    case 'structure': {
      const members = Object.entries(schema.structures[type.name]);
      const chosen = members.filter(([, { required }]) => depth < 6 && (required || dice.oneIn(2 + depth)));
      return Object.fromEntries(chosen.map(([name, member]) => [name, inner(member.type)]));
    }
    default:
      return dice.mutate(RESOURCES.Managed.Properties.PolicyDocument);
  }
}

function changed(dice, definition, references) {
  const schema = resourceSchema(definition.Type);
  const { Type, ...rest } = definition;
  const properties = Object.entries(schema.properties);
  if (properties.length === 0 || dice.oneIn(3)) return { ...dice.mutate(rest), Type };
  const [name, { type }] = dice.pick(properties);
  return { ...definition, Properties: { ...rest.Properties, [name]: conforming(dice, schema, type, references) } };
}

const refusedByUs = (error) => (error.$metadata?.httpStatusCode === 400 ? 'refused' : Promise.reject(error));

test('the template that the fuzzers start from has every real type', () => {
  expect(new Set(Object.values(RESOURCES).map(({ Type }) => Type))).toEqual(new Set(Object.keys(REAL_TYPES)));
});

const PORT = [1, 65_535];
const THRESHOLD = [2, 10];
const RANGES = {
  'AWS::EC2::NetworkAclEntry': { RuleNumber: [1, 32_766] },
  'AWS::ElasticLoadBalancing::LoadBalancer': {
    'ConnectionSettings.IdleTimeout': [1, 4000],
    'HealthCheck.HealthyThreshold': THRESHOLD,
    'HealthCheck.Interval': [5, 300],
    'HealthCheck.Timeout': [2, 60],
    'HealthCheck.UnhealthyThreshold': THRESHOLD,
    'Listeners.InstancePort': PORT,
    'Listeners.LoadBalancerPort': PORT,
  },
  'AWS::ElasticLoadBalancingV2::Listener': { Port: PORT },
  'AWS::ElasticLoadBalancingV2::ListenerRule': { Priority: [1, 50_000] },
  'AWS::ElasticLoadBalancingV2::TargetGroup': {
    HealthCheckIntervalSeconds: [5, 300],
    HealthCheckTimeoutSeconds: [2, 120],
    HealthyThresholdCount: THRESHOLD,
    Port: PORT,
    UnhealthyThresholdCount: THRESHOLD,
  },
  'AWS::IAM::Role': { MaxSessionDuration: [3600, 43_200] },
  'AWS::RDS::DBInstance': { BackupRetentionPeriod: [0, 35] },
  'AWS::Route53::RecordSet': { TTL: [0, 2 ** 31 - 1] },
  'AWS::SecretsManager::Secret': { 'GenerateSecretString.PasswordLength': [1, 4096] },
  'AWS::SQS::Queue': {
    DelaySeconds: [0, 900],
    KmsDataKeyReusePeriodSeconds: [60, 86_400],
    MaximumMessageSize: [1024, 1_048_576],
    MessageRetentionPeriod: [60, 1_209_600],
    ReceiveMessageWaitTimeSeconds: [0, 20],
    VisibilityTimeout: [0, 43_200],
  },
};

test.concurrent.for(Object.entries(RANGES))(
  'check and a deployment both refuse each number of %s out of range',
  async ([type, ranges]) => {
    const name = Object.keys(RESOURCES).find((each) => RESOURCES[each].Type === type);
    const refused = Object.entries(ranges).flatMap(([path, [min, max]]) =>
      [min - 1, max + 1].map(async (number) => {
        const Resources = structuredClone(closureOf(name));
        const keys = path.split('.');
        const owner = keys
          .slice(0, -1)
          .reduce((parent, key) => [(parent[key] ??= {})].flat()[0], Resources[name].Properties);
        owner[keys.at(-1)] = number;
        expect(findingsIn({ Resources })).toMatchObject([
          { severity: 'error', message: expect.stringContaining(`${keys.at(-1)} must be from ${min} to ${max}.`) },
        ]);
        const stack = aws.stack();
        await stack.create({ Resources }, CAPABILITIES);
        expect(String(await stack.events()), path).toContain(`${name} CREATE_FAILED: Resource handler`);
      }),
    );
    await Promise.all(refused);
  },
);

test.for([
  ['Queue', { ContentBasedDeduplication: true }],
  ['Topic', { ArchivePolicy: { MessageRetentionPeriod: 1 } }],
])('an update of %s with a setting that it cannot have is rolled back', async ([name, Properties]) => {
  const stack = await aws.created({ Resources: closureOf(name) });
  expect(await stack.update({ Resources: { [name]: { ...RESOURCES[name], Properties } } })).toBe(
    'UPDATE_ROLLBACK_COMPLETE',
  );
});

fuzz('a stack with an odd property settles without a fault of ours, and can be deleted', 20, async (dice, note) => {
  const name = dice.pick(Object.keys(RESOURCES));
  const { [name]: definition, ...others } = closureOf(name);
  const odd = note(changed(dice, definition, Object.keys(others)));
  const [valid, mutant] = [definition, odd].map((each) => ({ Resources: { ...others, [name]: each } }));
  const stack = aws.stack();
  if (dice.oneIn(2)) await stack.create(mutant, CAPABILITIES).catch(refusedByUs);
  else {
    expect(await stack.create(valid, CAPABILITIES)).toBe('CREATE_COMPLETE');
    const status = await stack.update(mutant, CAPABILITIES).catch(refusedByUs);
    if (status === 'UPDATE_ROLLBACK_FAILED') expect.fail((await stack.events()).at(-2));
  }
  const status = stack.id ? await stack.delete() : 'DELETE_COMPLETE';
  requireNoFault(aws);
  // Protection against deletion is a property too, and on AWS too a policy with no holder cannot be deleted.
  const failures =
    status === 'DELETE_COMPLETE' ? [] : (await stack.events()).filter((line) => /DELETE_FAILED/.test(line));
  if (failures.length > 0) expect(String(failures)).toMatch(/protect|disableApiTermination|Groups,Roles,Users/i);
});
