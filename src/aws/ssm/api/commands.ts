import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as sdk from '@aws-sdk/client-ssm';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { checkLimits } from '../../common/constraints.ts';
import { tagConditionKeys } from '../../common/tags.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { documentArn, documentNameOf, getRunnable } from '../commands/documents.ts';
import { instanceArn } from '../commands/instance-role.ts';
import type { Standing } from '../commands/managed.ts';
import type { Command, Owner, Target } from '../commands/model.ts';
import { bindDocument } from '../commands/parameters.ts';
import { checkTargets, targetedInstances } from '../commands/targets.ts';
import { describeCommand, getCommand } from './command-reads.ts';

/** On AWS an instance has mostly registered by the time that its stack goes on. Here it may still be booting. */
const BOOT_WAIT_MS = 30_000;
const POLL_MS = 200;
const MAX_INSTANCE_IDS = 50;

async function standingOnceBooted({ services, request }: Call, id: string): Promise<Standing> {
  const dispatcher = await services.runCommand.dispatcher();
  for (const deadline = Date.now() + BOOT_WAIT_MS; ; await sleep(POLL_MS, undefined, { signal: request.closed })) {
    const instance = services.ec2.instances.find(id);
    if (instance?.state !== 'running') return { state: 'starting' };
    const standing = await dispatcher.standingOf(instance);
    if (standing.state !== 'starting' || Date.now() > deadline) return standing;
  }
}

/** Keeps the managed instances. It refuses the call if one that is named by its id is not. */
async function managedAmong(
  call: Call,
  instances: Instance[],
  named: string[],
  sender: Owner | undefined,
): Promise<string[]> {
  const { runCommand } = call.services;
  const standings = new Map(
    await Promise.all(instances.map(async ({ id }) => [id, await standingOnceBooted(call, id)] as const)),
  );
  for (const [id, standing] of standings)
    if (standing.state === 'unmanaged') runCommand.refusals.put(id, '', { ...standing, sender });
  const refused = named.filter((id) => standings.get(id)?.state !== 'managed');
  if (refused.length === 0) return [...standings].flatMap(([id, { state }]) => (state === 'managed' ? id : []));
  const standing = standings.get(refused[0]!);
  const why = standing?.state === 'unmanaged' ? standing.message : 'It is not running, or has not finished booting.';
  throw new ApiError(
    'InvalidInstanceId',
    `Instances [[${refused.join(', ')}]] not in a valid state for account ${call.services.context.accountId}`,
    {
      explanation: `${refused[0]} is not managed by Systems Manager. ${why}`,
    },
  );
}

/** The custom resource whose provider makes a call. */
export function senderOf({ services, request }: Call): Owner | undefined {
  const { stackId, logicalId } = services.lambda.callerOf(request.instanceId)?.origin ?? {};
  return stackId && logicalId ? { stackId, logicalId } : undefined;
}

function authorizeSending(call: Call, documentName: string, instances: Pick<Instance, 'id' | 'tags'>[]): void {
  const { services, region } = call;
  const documentTags = services.runCommand.documents.get(region, documentNameOf(services, documentName))?.tags;
  const subjects = [
    { resource: documentArn(services, region, documentName), tags: documentTags },
    ...instances.map(({ id, tags }) => ({ resource: instanceArn(services, region, id), tags })),
  ];
  for (const { resource, tags } of subjects) {
    authorize(call, {
      action: 'ssm:SendCommand',
      resource,
      context: tagConditionKeys(tags, 'aws:ResourceTag', 'ssm:resourceTag'),
    });
  }
}

async function sendCommand(input: sdk.SendCommandRequest, call: Call): Promise<sdk.SendCommandResult> {
  const { services, region } = call;
  const { InstanceIds: instanceIds = [], Parameters: parameters = {}, TimeoutSeconds: timeoutSeconds = 3600 } = input;
  const { MaxConcurrency: maxConcurrency = '50', MaxErrors: maxErrors = '0', OutputS3BucketName: bucket } = input;
  const targets = (input.Targets ?? []).map(({ Key = '', Values = [] }): Target => ({ Key, Values }));
  checkLimits('ValidationException', 'timeoutSeconds', timeoutSeconds, { min: 30, max: 2_592_000 });
  checkLimits('ValidationException', 'maxConcurrency', maxConcurrency, {
    pattern: '^([1-9][0-9]*|[1-9][0-9]%|[1-9]%|100%)$',
  });
  checkLimits('ValidationException', 'maxErrors', maxErrors, {
    pattern: '^([1-9][0-9]*|[0]|[1-9][0-9]%|[0-9]%|100%)$',
  });
  if (instanceIds.length > 0 === targets.length > 0 || instanceIds.length > MAX_INSTANCE_IDS) {
    throw new ApiError('ValidationException', `Specify either Targets, or up to ${MAX_INSTANCE_IDS} InstanceIds.`);
  }
  checkTargets(targets);
  const instances = targetedInstances(
    services,
    region,
    targets.length > 0 ? targets : [{ Key: 'InstanceIds', Values: instanceIds }],
  );
  authorizeSending(call, input.DocumentName!, instances);
  const document = getRunnable(services, region, input.DocumentName!, input.DocumentVersion);
  bindDocument(services, region, document.content, parameters);

  const sender = senderOf(call);
  const managed = await managedAmong(call, instances, instanceIds, sender);
  const { CloudWatchOutputEnabled, CloudWatchLogGroupName } = input.CloudWatchOutputConfig ?? {};
  const command: Command = {
    id: randomUUID(),
    region,
    documentName: document.name,
    documentVersion: input.DocumentVersion ?? '$DEFAULT',
    documentOwner: document.owner,
    content: document.content,
    parameters,
    instanceIds,
    targets,
    comment: input.Comment ?? '',
    output: {
      s3: bucket ? { bucket, prefix: input.OutputS3KeyPrefix ?? '' } : undefined,
      logGroup: CloudWatchOutputEnabled ? CloudWatchLogGroupName || `/aws/ssm/${document.name}` : undefined,
    },
    requestedAt: Date.now(),
    timeoutSeconds,
    maxConcurrency,
    maxErrors,
    sender,
  };
  (await services.runCommand.dispatcher()).send(command, managed);
  return { Command: describeCommand(call, command) };
}

async function cancelCommand({ CommandId, InstanceIds = [] }: sdk.CancelCommandRequest, call: Call): Promise<void> {
  const { runCommand } = call.services;
  const dispatcher = await runCommand.dispatcher();
  const invocations = runCommand
    .invocationsOf(getCommand(call, CommandId!).id)
    .filter(({ instanceId }) => InstanceIds.length === 0 || InstanceIds.includes(instanceId));
  await Promise.all(invocations.map((invocation) => dispatcher.cancel(invocation)));
}

export const commandActions = [
  action(sdk.SendCommand$, sendCommand, { authorizesItself: true }),
  action(sdk.CancelCommand$, cancelCommand),
];
