import { senderOf } from '../../aws/common/sender.ts';
import { internetAddressOf } from '../../aws/ec2/routes.ts';
import { type AccessRequest, decide } from '../../aws/iam/access.ts';
import type { Decision } from '../../aws/iam/policy/evaluate.ts';
import { ApiError } from '../../lib/api-error.ts';
import { isAwsHost } from '../../lib/aws-hosts.ts';
import { arn } from '../../lib/regions.ts';
import type { Call, Caller } from '../call.ts';
import { dialectOf } from './refusals.ts';

// This file decides whether policies allow a call, and words the denial as its service does.

/** A `Call`, or a request to S3 from a caller who did not sign it. */
export type AnyCall = Omit<Call, 'caller'> & { caller: Caller | { kind: 'anonymous' } };

export type Permission = AccessRequest;

const POLICY_NAMES = {
  identity: ['an', 'identity-based policy'],
  resource: ['a', 'resource-based policy'],
  boundary: ['a', 'permissions boundary'],
  session: ['a', 'session policy'],
  endpoint: ['a', 'VPC endpoint policy'],
};

export function callerArn({ caller, region, services }: AnyCall): string {
  if (caller.kind === 'anonymous') return 'anonymous';
  if (caller.kind === 'principal') return caller.arn;
  const [service, resource] =
    caller.kind === 'root' ? ['iam', 'root'] : ['sts', `assumed-role/aws:ec2-instance/${caller.instanceId}`];
  return arn({ service, resource, account: services.context.accountId, partitionFrom: region });
}

/** A request through a VPC endpoint has no source address. A guest's is the one that the internet would see. */
function sourceIpOf({ request, services: { ec2 } }: AnyCall): string | undefined {
  if (request.vpcEndpointId !== undefined) return undefined;
  if (request.instanceId === undefined) return request.remoteAddress?.replace(/^::ffff:/, '');
  const sender = ec2.instances.find(request.instanceId);
  return sender && internetAddressOf(ec2.region(sender.region), sender);
}

function decisionOn(call: AnyCall, permission: Permission): Decision {
  const { caller, request, region, services } = call;
  if (caller.kind === 'instance') return { allowed: false, explicit: false, by: 'identity' };
  const sender = senderOf(services, request);
  const endpoint = sender && services.ec2.region(sender.region).endpoints.find(request.vpcEndpointId ?? '');
  const context = {
    ...(endpoint && {
      'aws:SourceVpce': endpoint.id,
      'aws:SourceVpc': endpoint.vpcId,
      'aws:VpcSourceIp': sender.privateAddress,
    }),
    'aws:SourceIp': sourceIpOf(call),
    'aws:RequestedRegion': region,
    // The server's own port stands in for AWS's HTTPS endpoints, and never leaves the machine.
    'aws:SecureTransport': String(request.scheme === 'https' || !isAwsHost(request.headers.host ?? '')),
    'aws:UserAgent': request.headers['user-agent'],
    'aws:Referer': request.headers.referer,
    ...permission.context,
  };
  const rootArn = callerArn({ ...call, caller: { kind: 'root' } });
  return decide(
    services.iam,
    caller.kind === 'anonymous' ? undefined : caller,
    { ...permission, context, endpointPolicy: endpoint?.policy },
    rootArn,
  );
}

/** Authorises a request that only the policy of the VPC endpoint that it came through can deny. */
export function authorizeAtEndpoint(call: Omit<AnyCall, 'caller'>, permission: Permission): void {
  const resourcePolicy = { Statement: [{ Effect: 'Allow', Principal: '*', Action: '*', Resource: '*' }] };
  authorize({ ...call, caller: { kind: 'anonymous' } }, { ...permission, resourcePolicy });
}

export function isAllowed(call: AnyCall, permission: Permission): boolean {
  return decisionOn(call, permission).allowed;
}

/** Throws the denial of the action's service, in AWS's wording, unless policies allow the call. */
export function authorize(call: AnyCall, permission: Permission): void {
  const decision = decisionOn(call, permission);
  if (!decision.allowed) throw denialOf(callerArn(call), permission, decision);
}

/** Words a denial as the action's service does. */
export function denialOf(
  caller: string,
  { action, resource }: Permission,
  decision: Decision & { allowed: false },
): ApiError {
  const service = action.slice(0, action.indexOf(':'));
  const [article, policy] = POLICY_NAMES[decision.by];
  const reason = decision.explicit
    ? `with an explicit deny in ${article} ${policy}`
    : `because no ${policy} allows the ${action} action`;
  const target = resource === '*' ? '' : ` on resource: ${service === 's3' ? `"${resource}"` : resource}`;
  const subject = `User: ${caller} is not authorized to perform: ${action}${target}`;
  const message = `${subject} ${reason}`;

  if (caller === 'anonymous')
    return new ApiError('AccessDenied', 'Access Denied', { status: 403, explanation: message });
  if (service === 'sts') return new ApiError('AccessDenied', subject, { status: 403, explanation: message });
  if (service === 'ec2') {
    return new ApiError('UnauthorizedOperation', `You are not authorized to perform this operation. ${message}.`, {
      status: 403,
    });
  }
  if (dialectOf(service) === 'json') return new ApiError('AccessDeniedException', message);
  return new ApiError(service === 'sns' ? 'AuthorizationError' : 'AccessDenied', message, { status: 403 });
}
