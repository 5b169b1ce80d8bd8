import { Readable } from 'node:stream';
import aws4 from 'aws4';
import { authorize } from '../../../api/auth/authorize.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { arn, urlSuffixOf } from '../../../lib/regions.ts';
import { NO_STACK } from '../../../store/redactor.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { type Principal, sessionOf } from '../../iam/identity.ts';
import type { Role } from '../../iam/model.ts';
import { trustsService } from '../../iam/policy/evaluate.ts';
import { instanceSession } from '../../iam/sessions.ts';
import type { Services } from '../../services.ts';

// This file decides and signs the calls that the agent makes with its instance's role.

export function roleOf({ iam }: Services, { instanceProfileArn }: Instance): Role | undefined {
  const roleName = instanceProfileArn && iam.findInstanceProfile(instanceProfileArn)?.roleName;
  return roleName ? iam.roles.find(roleName) : undefined;
}

export function sessionOfInstance(services: Services, instance: Instance): Principal | undefined {
  const role = roleOf(services, instance);
  const isTrusted = role && trustsService(role.trustPolicy, 'ec2', services.context.accountId);
  return isTrusted ? sessionOf(role, instance.id) : undefined;
}

export function instanceArn({ context }: Services, region: string, id: string): string {
  return arn({ service: 'ec2', region, account: context.accountId, resource: `instance/${id}` });
}

/** Gives AWS's denial of a call from the instance, through this VPC endpoint if any, or undefined if it is allowed. */
export function denialTo(
  services: Services,
  instance: Instance,
  permission: Parameters<typeof authorize>[1],
  vpcEndpointId?: string,
): ApiError | undefined {
  const caller = sessionOfInstance(services, instance) ?? { kind: 'anonymous' as const };
  const request = {
    method: 'POST',
    url: '/',
    headers: {},
    scheme: 'https' as const,
    instanceId: instance.id,
    vpcEndpointId,
  };
  const rest = { body: Readable.from([]), closed: new AbortController().signal };
  try {
    authorize({ caller, region: instance.region, services, request: { ...request, ...rest } }, permission);
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}

/** A URL by which the guest reaches an object with its role, so that its routes and every policy have their say. */
export function presignedUrl(
  services: Services,
  instance: Instance,
  method: string,
  bucket: string,
  key: string,
): string {
  const region = services.s3.buckets.find(bucket)?.region ?? instance.region;
  const host = `s3.${region}.${urlSuffixOf(region)}`;
  const path = `/${[bucket, ...key.split('/')].map(encodeURIComponent).join('/')}`;
  const session = sessionOfInstance(services, instance);
  if (!session) return `https://${host}${path}`;
  const keys = instanceSession(services.context.secret, session);
  services.redactor.remember(instance.stackId ?? NO_STACK, keys.sessionToken, keys.expiresAt);
  return `https://${host}${aws4.sign({ method, host, path, service: 's3', region, signQuery: true }, keys).path}`;
}
