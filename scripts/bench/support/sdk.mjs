import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { KEYS } from './server.mjs';

const SERVICES = { cfn: CloudFormation, ec2: EC2, iam: IAM, s3: S3, sns: SNS, sqs: SQS, ssm: SSM };
const TIMEOUT_MS = 300_000;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

/** AWS's clients, which never retry, so no failed call is hidden. `latencies` has each call's, in milliseconds. */
export function openClients(endpoint) {
  const latencies = [];
  const timing = (next) => (request) => {
    const start = performance.now();
    return next(request).finally(() => latencies.push(performance.now() - start));
  };
  const clients = Object.entries(SERVICES).map(([name, Client]) => {
    const client = new Client({
      endpoint,
      region: 'us-east-1',
      credentials: { ...KEYS },
      maxAttempts: 1,
      forcePathStyle: true,
      defaultsMode: 'standard',
      requestHandler: { connectionTimeout: TIMEOUT_MS, socketTimeout: TIMEOUT_MS },
    });
    client.middlewareStack.add(timing, { step: 'deserialize', priority: 'low' });
    return [name, client];
  });
  const close = () => clients.forEach(([, client]) => client.destroy());
  return { ...Object.fromEntries(clients), endpoint, latencies, close };
}

/** Waits for the end of the stack's operation, which must be in `status`, and gives the stack with its `outputs`. */
export async function ending({ cfn }, StackName, status, pollMs) {
  for (const deadline = Date.now() + TIMEOUT_MS; ; await setTimeout(pollMs)) {
    const [stack] = (await cfn.describeStacks({ StackName })).Stacks;
    const { StackStatus, StackStatusReason = '', Outputs = [] } = stack;
    if (StackStatus.endsWith('_IN_PROGRESS') && Date.now() < deadline) continue;
    assert.equal(StackStatus, status, `${StackName} is in ${StackStatus}, not ${status}. ${StackStatusReason}`);
    return { ...stack, outputs: Object.fromEntries(Outputs.map((each) => [each.OutputKey, each.OutputValue])) };
  }
}

export const parametersOf = (values) =>
  Object.entries(values).map(([ParameterKey, value]) => ({ ParameterKey, ParameterValue: String(value) }));

/** The first page of all that the benchmarks' stacks make, to compare before and after. */
export async function inventory({ cfn, ec2, iam, s3, sns, sqs, ssm }) {
  const Filters = [{ Name: 'instance-state-name', Values: ['pending', 'running', 'stopped', 'shutting-down'] }];
  return {
    stacks: (await cfn.describeStacks({})).Stacks,
    exports: (await cfn.listExports({})).Exports,
    instances: (await ec2.describeInstances({ Filters })).Reservations,
    vpcs: (await ec2.describeVpcs({})).Vpcs,
    groups: (await ec2.describeSecurityGroups({})).SecurityGroups,
    roles: (await iam.listRoles({})).Roles,
    buckets: (await s3.listBuckets({})).Buckets,
    topics: (await sns.listTopics({})).Topics,
    subscriptions: (await sns.listSubscriptions({})).Subscriptions,
    queues: (await sqs.listQueues({})).QueueUrls,
    parameters: (await ssm.describeParameters({})).Parameters,
  };
}
