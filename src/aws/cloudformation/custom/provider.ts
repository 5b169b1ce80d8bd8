import { type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { waitUntil } from '../../../engine/wait-until.ts';
import { isOwnLimit } from '../../../lib/api-error.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { regionOfArn } from '../../../lib/regions.ts';
import type { Drop } from '../../../protocol/router/drops.ts';
import { isNumberBetween } from '../../common/constraints.ts';
import type { Invocation } from '../../lambda/model.ts';
import type { Services } from '../../services.ts';
import type { CustomRequest } from './requests.ts';
import { type CustomResponse, readResponse } from './response.ts';

// This file sends a custom resource's request to its function or topic, and waits for the response.

export type RequestType = 'Create' | 'Update' | 'Delete';

const LONGEST_TIMEOUT_SECONDS = 3600;
const LOOK_FOR_DROPS_MS = 5000;
const DROPPED_BY: Partial<Record<Drop['by'], string>> = {
  ingress: 'a security group is in the way',
  egress: 'its security group is in the way',
  acl: 'a network ACL is in the way',
};
const AT_TOKEN = ['Properties', 'ServiceToken'];
export const GIVE_AN_ANSWER = 'Give its id and attributes under customResources, in a checks file or with --given.';

/**
 * Sends the operation's request, unless an earlier run of the operation did. The request, and the event or message that
 * carries it, are stored in one transaction. Throws if there is no provider that could be sent it.
 */
export function send(
  resource: Resource<JsonObject>,
  services: Services,
  type: RequestType,
  previous?: JsonObject,
): CustomRequest {
  const { customRequests } = services;
  const { stack, logicalId, properties, token: id } = resource;
  const sent = customRequests.get(stack.id, id);
  if (sent) return sent;

  const token = serviceTokenOf(resource);
  if (regionOfArn(token) !== stack.region) {
    throw new ResourceFailure('Invalid service token', {
      rule: 'service-token',
      explanation: `A provider must be in the stack's region, which is ${stack.region}.`,
      path: AT_TOKEN,
    });
  }
  if (token.split(':')[4] !== services.context.accountId) throw cannotRun('It belongs to another account.');
  const deadline = resource.clock.now() + timeoutOf(properties) * 1000;
  const request: CustomRequest = { id, stackId: stack.id, logicalId, sentAt: Date.now(), deadline };
  const payload = JSON.stringify({
    RequestType: type,
    ServiceToken: token,
    ResponseURL: customRequests.responseUrl(stack.region, request),
    StackId: stack.id,
    RequestId: id,
    LogicalResourceId: logicalId,
    PhysicalResourceId: type === 'Create' ? undefined : resource.physicalId,
    ResourceType: resource.type,
    ResourceProperties: properties,
    OldResourceProperties: previous,
  });
  const deliver = token.split(':')[2] === 'sns' ? toTopic : toFunction;
  Object.assign(request, deliver(resource, services, token, payload));
  customRequests.save(request);
  return request;
}

export function serviceTokenOf({ properties: { ServiceToken } }: Resource<JsonObject>): string {
  if (typeof ServiceToken === 'string' && /^arn:[^:]+:(lambda|sns):/.test(ServiceToken)) return ServiceToken;
  throw new ResourceFailure('Invalid service token', {
    rule: 'service-token',
    explanation: "A custom resource's ServiceToken must be the ARN of a Lambda function or an SNS topic.",
    path: AT_TOKEN,
  });
}

function timeoutOf({ ServiceTimeout = String(LONGEST_TIMEOUT_SECONDS) }: JsonObject): number {
  if (typeof ServiceTimeout === 'string' && isNumberBetween(ServiceTimeout, 1, LONGEST_TIMEOUT_SECONDS)) {
    return Number(ServiceTimeout);
  }
  throw new ResourceFailure(`ServiceTimeout must be an integer from 1 to ${LONGEST_TIMEOUT_SECONDS}`, {
    path: ['Properties', 'ServiceTimeout'],
  });
}

type Delivery = Pick<CustomRequest, 'eventId' | 'undelivered'>;

function toFunction(resource: Resource<JsonObject>, { lambda }: Services, arn: string, payload: string): Delivery {
  const { stack, logicalId } = resource;
  const target = lambda.functions.find(stack.region, arn);
  if (!target) {
    const reason = `Function not found: ${arn} (Service: AWSLambda; Status Code: 404; Error Code: ResourceNotFoundException)`;
    throw missing(resource, 'function', reason);
  }
  const limit = lambda.whyNotRun(target);
  if (limit) throw cannotRun(limit);
  const origin = { stackId: stack.id, logicalId };
  return {
    eventId: lambda.enqueue({ region: stack.region, functionName: arn, payload, origin }, (line) =>
      resource.progress(line),
    ),
  };
}

function toTopic(resource: Resource<JsonObject>, { sns }: Services, arn: string, message: string): Delivery {
  const { stack, logicalId } = resource;
  if (!sns.hasTopic(arn)) {
    throw missing(
      resource,
      'topic',
      'Topic does not exist (Service: AmazonSNS; Status Code: 404; Error Code: NotFound)',
    );
  }
  const subject = 'AWS CloudFormation custom resource request';
  const { deliveries } = sns.publish(arn, { subject, message, origin: { stackId: stack.id, logicalId } });
  const [only, ...others] = deliveries.filter(({ failure }) => failure === undefined);
  if (only) return { eventId: others.length === 0 ? only.eventId : undefined };
  const failures = deliveries.map(({ failure = '' }) => failure);
  const limit = failures.find(isOwnLimit);
  if (limit) throw cannotRun(limit);
  return { undelivered: failures.join(' ') || 'It had no subscription yet. Add a DependsOn for the subscription.' };
}

/** A provider that was never here may well exist in the user's real account. One that has gone fails on AWS too. */
function missing({ physicalId }: Resource<JsonObject>, kind: string, reason: string): ResourceFailure {
  if (physicalId === undefined) return cannotRun(`There is no such ${kind} here, until a stack makes it.`);
  const explanation = `The ${kind} was deleted before the resource that it provides.`;
  return new ResourceFailure(reason, { rule: 'service-token', explanation, path: AT_TOKEN });
}

function cannotRun(why: string): ResourceFailure {
  return new ResourceFailure("Stackyard cannot run this custom resource's provider.", {
    rule: 'unsupported',
    explanation: `${why} Its outcome cannot be known here. ${GIVE_AN_ANSWER}`,
    path: AT_TOKEN,
  });
}

/** Waits for the response to a request, and forgets the request unless the server is stopping. */
export async function receive(
  resource: Resource<JsonObject>,
  services: Services,
  sent: CustomRequest,
): Promise<CustomResponse> {
  const { customRequests, lambda, states } = services;
  const current = (): CustomRequest => customRequests.get(sent.stackId, sent.id) ?? sent;
  let limit: string | undefined;
  const wake = (): void => customRequests.notify(sent.stackId);
  const onEnded = (invocation: Invocation): void => {
    if (!isFor(sent, invocation)) return;
    if (invocation.outcome?.kind === 'not-run') limit = invocation.outcome.reason;
    wake();
  };
  // An attempt may have ended before the server did.
  for (const attempt of sent.eventId ? lambda.invocations.ofRequest(sent.eventId) : []) onEnded(attempt);
  lambda.invocations.on('ended', onEnded);
  states.on('ended', wake);
  const looking = tellingOfDrops(resource, services, sent);
  try {
    await waitUntil({
      settled: () =>
        current().response !== undefined ||
        limit !== undefined ||
        (customRequests.isHurried(sent.stackId) && isHopeless(services, current())),
      changed: (signal) => customRequests.changed(sent.stackId, signal),
      deadline: sent.deadline,
      clock: resource.clock,
      abort: resource.abort,
    });
    resource.stopping.throwIfAborted();
    const { response, undelivered } = current();
    if (response) return readResponse(sent, response);
    throw limit ? cannotRun(limit) : noResponse(resource, sent, undelivered);
  } finally {
    clearInterval(looking);
    lambda.invocations.off('ended', onEnded);
    states.off('ended', wake);
    if (!resource.stopping.aborted) {
      // AWS would be done with its retries long before the next request, so none may come after that here.
      if (sent.eventId && !current().response) lambda.cancel(sent.eventId);
      customRequests.close(sent);
    }
  }
}

/**
 * Says once that the provider's VPC is dropping its connections. That is no verdict, since the function may do without
 * them, but it may hang for 15 minutes before there is one.
 */
function tellingOfDrops(resource: Resource<JsonObject>, services: Services, sent: CustomRequest): NodeJS.Timeout {
  const look = async (): Promise<void> => {
    const running = invocationsFor(services, sent).findLast(({ network, outcome }) => network && !outcome);
    const drop = running && (await services.lambda.dropsSoFar(running.requestId)).at(-1);
    if (!drop) return;
    clearInterval(timer);
    const by = DROPPED_BY[drop.by] ?? 'it has no way there';
    resource.progress(`Waiting for its function, whose connections to port ${drop.port} are dropped: ${by}`);
  };
  const timer = setInterval(() => void look(), LOOK_FOR_DROPS_MS);
  return timer;
}

type Sending = Pick<CustomRequest, 'stackId' | 'logicalId' | 'sentAt'>;

function isFor({ stackId, logicalId, sentAt }: Sending, { origin, startedAt }: Invocation): boolean {
  return origin?.stackId === stackId && origin.logicalId === logicalId && startedAt >= sentAt;
}

/** The attempts to run the provider for a request, and the invocations that those led to. */
export function invocationsFor({ lambda }: Pick<Services, 'lambda'>, request: Sending): Invocation[] {
  return lambda.invocations.list((invocation) => isFor(request, invocation));
}

/** Whether all that was sent the request has ended without answering. Only one of Lambda's retries could still do so. */
export function isHopeless({ lambda, states }: Pick<Services, 'lambda' | 'states'>, request: CustomRequest): boolean {
  if (request.undelivered) return true;
  if (request.eventId === undefined || states.isRunningFor(request)) return false;
  const outcome = lambda.invocations.ofRequest(request.eventId).at(-1)?.outcome;
  if (!outcome || outcome.kind === 'interrupted') return false;
  return outcome.kind !== 'returned' || !request.handedOver;
}

function noResponse(resource: Resource<JsonObject>, { id }: CustomRequest, undelivered?: string): ResourceFailure {
  const wait = `AWS waits ${timeoutOf(resource.properties)} seconds for a response`;
  return new ResourceFailure(
    `CloudFormation did not receive a response from your Custom Resource. Please check your logs for requestId [${id}].  If you are using the Python cfn-response module, you may need to update your Lambda function code so that CloudFormation can attach the updated version.`,
    {
      rule: 'no-response',
      explanation: undelivered
        ? `The topic passed the request to nobody. ${undelivered} ${wait}.`
        : `${wait}, and none came.`,
    },
  );
}
