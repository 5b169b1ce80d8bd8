import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { findAwsDocument, isForSetup } from '../../../bootstrap/aws-documents.ts';
import { type Attributes, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { waitUntil } from '../../../engine/wait-until.ts';
import { ApiError, isOwnLimit } from '../../../lib/api-error.ts';
import { ignoredIfSet, lenient } from '../../common/resources/notices.ts';
import type { Services } from '../../services.ts';
import { isStuck, runsOf } from '../commands/associations.ts';
import { documentNameOf, getRunnable } from '../commands/documents.ts';
import { type Association, hasEnded, hasFailed, type Target } from '../commands/model.ts';
import { bindDocument } from '../commands/parameters.ts';
import { limitOf } from '../commands/steps.ts';
import { checkTargets, namedIds } from '../commands/targets.ts';

// This file stores an AWS::SSM::Association, and waits for it to succeed if its template asks for that.

export interface Properties {
  Name: string;
  AssociationName?: string;
  DocumentVersion?: string;
  InstanceId?: string;
  Targets?: Target[];
  Parameters?: Record<string, string[]>;
  OutputLocation?: { S3Location?: { OutputS3BucketName?: string; OutputS3KeyPrefix?: string } };
  ApplyOnlyAtCronInterval?: boolean;
  WaitForSuccessTimeoutSeconds?: number;
}

const WITHOUT_EFFECT = new Map([
  ['ScheduleExpression', 'an association runs once on each instance, and again when it is updated'],
  ['MaxConcurrency', 'an association runs on all its targets at once'],
  ['MaxErrors', 'an association runs on all its targets at once'],
  ['CalendarNames', 'there are no change calendars'],
]);
/** These may be what an instance still needs to be managed. On AWS it would be asked again until the time-out. */
const PRECONDITIONS = [
  ...['Policy', 'RolePolicy', 'ManagedPolicy'].map((name) => `AWS::IAM::${name}`),
  ...[
    'VPCEndpoint',
    'Route',
    'SubnetRouteTableAssociation',
    'VPCGatewayAttachment',
    'SecurityGroupIngress',
    'SecurityGroupEgress',
    'NetworkAclEntry',
  ].map((name) => `AWS::EC2::${name}`),
];

export async function applyAssociation(resource: Resource<Properties>, services: Services): Promise<Attributes> {
  const dispatcher = await services.runCommand.dispatcher();
  ignoredIfSet(resource, resource.properties, WITHOUT_EFFECT, ['Properties']);
  const association = save(resource, services);
  dispatcher.applyAssociations();
  const seconds = resource.properties.WaitForSuccessTimeoutSeconds;
  if (seconds !== undefined) await awaitSuccess(resource, services, association, seconds);
  return { AssociationId: association.id };
}

function save(resource: Resource<Properties>, services: Services): Association {
  const { stack, logicalId, properties, token, physicalId } = resource;
  const { associations } = services.runCommand;
  const previous = physicalId === undefined ? undefined : associations.get(stack.region, physicalId);
  if (previous?.token === token) return previous;
  const { InstanceId, Targets = [], OutputLocation } = properties;
  const targets = InstanceId === undefined ? Targets : [{ Key: 'InstanceIds', Values: [InstanceId] }];
  const isIdle = !canRun(resource, services, targets);
  const { OutputS3BucketName: bucket, OutputS3KeyPrefix: prefix = '' } = OutputLocation?.S3Location ?? {};
  const association: Association = {
    id: physicalId ?? resource.identify(randomUUID()),
    region: stack.region,
    name: properties.AssociationName,
    documentName: properties.Name,
    documentVersion: properties.DocumentVersion,
    parameters: properties.Parameters ?? {},
    targets,
    output: bucket ? { s3: { bucket, prefix } } : {},
    version: (previous?.version ?? 0) + 1,
    isIdle,
    createdAt: previous?.createdAt ?? Date.now(),
    updatedAt: Date.now(),
    token,
    owner: { stackId: stack.id, logicalId },
  };
  associations.put(stack.region, association.id, association);
  return association;
}

/** Refuses what AWS refuses. For what only we cannot run, it gives a notice and says no. */
function canRun(resource: Resource<Properties>, services: Services, targets: Target[]): boolean {
  const {
    Name,
    DocumentVersion,
    Parameters = {},
    ApplyOnlyAtCronInterval,
    WaitForSuccessTimeoutSeconds,
  } = resource.properties;
  const { region, strict } = resource.stack;
  try {
    const { name, content } = getRunnable(services, region, Name, DocumentVersion);
    if (targets.length === 0) throw new ApiError('InvalidTarget', 'Instance ID or targets must be specified');
    checkTargets(targets);
    const { steps } = bindDocument(services, region, content, Parameters);
    // A user's own document has other steps worth running, and its step that cannot run says so.
    const [limit] = findAwsDocument(name) ? steps.flatMap((step) => limitOf(step) ?? []) : [];
    if (limit) throw new ApiError('InvalidParameters', limit, { member: ['Parameters'] });
    if (ApplyOnlyAtCronInterval) {
      const message = 'This association is only recorded: it runs only on its schedule, and no schedule is kept here.';
      resource.notice({ kind: 'recorded', message, path: ['Properties', 'ApplyOnlyAtCronInterval'] });
    }
    return !ApplyOnlyAtCronInterval;
  } catch (error) {
    if (!(error instanceof ApiError) || !isOwnLimit(error.message) || strict) throw error;
    const message = `${error.message} This association is only recorded, and does nothing.`;
    // The stack passes without work that it waits for, or that sets its instances up.
    const isNeeded = isForSetup(documentNameOf(services, Name)) && !ApplyOnlyAtCronInterval;
    if (isNeeded || WaitForSuccessTimeoutSeconds !== undefined) lenient(resource, 'unrun-document', 'Name', message);
    else resource.notice({ kind: 'recorded', message, path: ['Properties', 'Name'] });
    return false;
  }
}

/**
 * A target that is not managed does not count, unless the association names it. Then AWS waits out the time-out, and
 * this ends the wait once nothing is left that could make it managed.
 */
async function awaitSuccess(
  resource: Resource<Properties>,
  services: Services,
  association: Association,
  seconds: number,
): Promise<void> {
  const { runCommand } = services;
  const { clock, abort, checkpoint } = resource;
  const began = typeof checkpoint.began === 'number' ? checkpoint.began : clock.now();
  resource.saveCheckpoint({ began });
  const deadline = (): number => began + seconds * 1000 * resource.timeFactor();
  const runs = (): ReturnType<typeof runsOf> => runsOf(services, association);
  const wait = (since: number): Promise<boolean> =>
    waitUntil({
      settled: () => runs().some(hasFailed) || runs().every((run) => hasEnded(run) || isStuck(run, since)),
      changed: (signal) => once(runCommand, 'changed', { signal }),
      deadline,
      clock,
      abort,
    });
  let isInTime = await wait(0);
  if (isInTime && runs().some((run) => isStuck(run))) {
    await resource.siblingsSettled(PRECONDITIONS);
    const since = Date.now();
    (await runCommand.dispatcher()).wake();
    isInTime = await wait(since);
  }
  const named = namedIds(association.targets);
  const isUnmet = runs().some((run) => hasFailed(run) || (isStuck(run) && named.includes(run.instanceId)));
  if (isInTime && !isUnmet) return;
  const message = `Resource of type '${resource.type}' with identifier '${association.id}' did not stabilize.`;
  throw new ResourceFailure(
    `Resource handler returned message: "${message}" (RequestToken: ${resource.token}, HandlerErrorCode: NotStabilized)`,
    {
      rule: 'association-failed',
      explanation: `The association did not succeed within ${seconds} seconds.`,
      path: ['Properties', 'WaitForSuccessTimeoutSeconds'],
    },
  );
}
