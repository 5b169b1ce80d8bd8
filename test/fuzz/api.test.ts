import { NormalizedSchema } from '@smithy/core/schema';
import { beforeAll, describe, expect } from 'vitest';
import { apisOf } from '../../src/aws/services.ts';
import { HANDLE } from '../support/stacks.ts';
import { fuzz, ODD_TEXTS } from './fuzz.ts';
import { deployEveryType, EVERY_TYPE, requireNoFault, useServer } from './server.ts';

/** By the name of each SDK client, its package and its signing name. */
const CLIENTS = [
  ['CloudFormation', 'cloudformation'],
  ['AutoScaling', 'auto-scaling', 'autoscaling'],
  ['ElasticLoadBalancing', 'elastic-load-balancing', 'elasticloadbalancing'],
  ['ElasticLoadBalancingV2', 'elastic-load-balancing-v2', 'elasticloadbalancing'],
  ['Route53', 'route-53', 'route53'],
  ['SecretsManager', 'secrets-manager', 'secretsmanager'],
  ['CloudWatchLogs', 'cloudwatch-logs', 'logs'],
  ...['Lambda', 'RDS', 'SNS', 'SQS', 'SSM', 'STS', 'IAM', 'S3', 'EC2'].map((name) => [name, name.toLowerCase()]),
];
const POLICY = EVERY_TYPE.Resources.Managed.Properties.PolicyDocument;
const HEADERS = [
  'range',
  'content-md5',
  'content-type',
  'if-match',
  'if-modified-since',
  'x-amz-copy-source',
  'x-amz-copy-source-range',
  'x-amz-tagging',
  'x-amz-trailer',
];

const aws = useServer();

/** Values that have been seen under each member's name, so that requests get past the look-up of what they name. */
const seen = new Map();
const stem = (name) => name.toLowerCase().replace(/s$/, '');

function remember(value, name = '') {
  if (typeof value === 'string' || typeof value === 'number') {
    seen.set(stem(name), [...new Set([...(seen.get(stem(name)) ?? []), value])].slice(-6));
  } else if (Array.isArray(value)) for (const item of value) remember(item, name);
  else if (value?.constructor === Object) for (const [key, member] of Object.entries(value)) remember(member, key);
}

beforeAll(async () => {
  const stack = await deployEveryType(aws);
  for (const { ResourceType, PhysicalResourceId } of (await stack.call('describeStackResources')).StackResources) {
    const noun = ResourceType.split('::')[2];
    for (const ending of ['', 'Id', 'Name', 'Arn', 'Url']) remember(PhysicalResourceId, noun + ending);
  }
  for (const { Properties } of Object.values(EVERY_TYPE.Resources)) remember(Properties);
  await aws.s3.putObject({ Bucket: 'templates', Key: 'object', Body: 'content' });
  remember({
    Bucket: 'templates',
    Key: 'object',
    CopySource: 'templates/object',
    Range: 'bytes=1-2',
    StackName: stack.name,
  });
  remember({ TemplateBody: JSON.stringify({ Resources: { HANDLE } }), PolicyDocument: JSON.stringify(POLICY) });
});

function generate(dice, sdk, schema, name, depth = 0) {
  const inner = (of, member = name) => generate(dice, sdk, of, member, depth + 1);
  const known = seen.get(stem(name)) ?? [];
  if (schema.isStructSchema() || schema.isUnitSchema()) {
    const members = [...schema.structIterator()];
    const required = schema.getSchema()[6] ?? 0;
    const odds = (member) => (seen.has(stem(member)) ? 3 : 2 + (members.length >> 1));
    const chosen = members.filter(
      ([member], at) => depth < 7 && (at < required ? !dice.oneIn(30) : dice.oneIn(odds(member))),
    );
    return Object.fromEntries(chosen.map(([member, of]) => [member, inner(of, member)]));
  }
  if (schema.isListSchema())
    return dice.oneIn(2) ? [inner(schema.getValueSchema())] : dice.some(2, () => inner(schema.getValueSchema()));
  if (schema.isMapSchema()) {
    const names = [...ODD_TEXTS, ...Object.values(sdk.QueueAttributeName ?? {})];
    return Object.fromEntries(dice.some(2, () => [dice.pick(names), inner(schema.getValueSchema())]));
  }
  if (schema.isBooleanSchema()) return dice.oneIn(2);
  if (schema.isTimestampSchema()) return new Date(dice.pick([0, 2e12, 8e15]));
  if (schema.isBlobSchema()) return Buffer.from(dice.pick(ODD_TEXTS));
  // A long poll is no fault, only slow.
  if (schema.isNumericSchema())
    return dice.pick(name === 'WaitTimeSeconds' ? [0, -1, 21] : [0, 1, 1, 5, 80, 900, -1, 1.5, 2 ** 31, 1e20]);
  const choices = [...known, ...Object.values(sdk[name] ?? {}).filter((each) => typeof each === 'string')].map(String);
  if (choices.length === 0 || dice.oneIn(8)) return dice.oneIn(2) ? dice.pick(ODD_TEXTS) : `name${dice.below(3)}`;
  return dice.oneIn(8) ? dice.garble(dice.pick(choices)) : dice.pick(choices);
}

/** What no SDK would send, done before the request is signed. */
function spoil(dice, request) {
  const { body, headers } = request;
  if (typeof body !== 'string' || dice.oneIn(4)) {
    headers[dice.pick(HEADERS)] = dice
      .garble(dice.pick(['bytes=0-1', 'templates/object', 'a=b']))
      .replace(/[^ -~]/g, '')
      .trim();
  } else if (body.startsWith('{')) request.body = JSON.stringify(dice.mutate(JSON.parse(body)));
  else if (body.startsWith('<') && dice.oneIn(2))
    request.body = body.replace(dice.pick(body.match(/<(\w+)>.*?<\/\1>/g) ?? ['']), '');
  else request.body = dice.garble(body, [...ODD_TEXTS, '&', '=', '.1', '.member.', '<a/>', '&#0;', '<![CDATA[']);
}

describe.each(CLIENTS)('%s', async (clientName, packageName, signingName = packageName) => {
  const sdk = await import(`@aws-sdk/client-${packageName}`);
  const api = await apisOf({})[signingName]();
  const actions = [...api.actionNames, ...(api.earlier?.actionNames ?? [])].filter((name) => sdk[`${name}$`]);
  let client;
  let turn = 0;

  fuzz(
    'every action answers odd input, or refuses it as the fault of the sender',
    actions.length,
    async (dice, note) => {
      client ??= new sdk[`${clientName}Client`](
        aws.yard.settings({
          forcePathStyle: true,
          useQueueUrlAsEndpoint: false,
          logger: { ...console, debug() {}, info() {}, warn() {}, error() {} },
        }),
      );
      const action = actions[turn++ % actions.length];
      const input = generate(dice, sdk, NormalizedSchema.of(sdk[`${action}$`][4]), action);
      // A server rightly waits for a body that it was promised.
      delete input.ContentLength;
      const command = new sdk[`${action}Command`](input);
      const spoiled = dice.oneIn(4);
      const intercept = (next) => (call) => {
        if (spoiled) spoil(dice, call.request);
        note(spoiled ? { action, ...call.request } : { action, input });
        return next(call);
      };
      command.middlewareStack.add(intercept, { step: 'build', priority: 'high' });
      const output = await client.send(command, { abortSignal: AbortSignal.timeout(60_000) }).catch((error) => error);
      await output.Body?.transformToByteArray();
      if (!(output instanceof Error)) remember({ ...input, ...output, $metadata: undefined });
      requireNoFault(aws);
      expect([output.$metadata?.httpStatusCode, output.name, output.code], output.message).not.toEqual(
        expect.arrayContaining([expect.toBeOneOf([500, 'AbortError', 'ECONNRESET', 'ECONNREFUSED'])]),
      );
    },
  );
});
