import { verifyIdentity } from '../../aws/ec2/instance-identity.ts';
import type { Services } from '../../aws/services.ts';
import { ApiError } from '../../lib/api-error.ts';
import { sameSignature } from '../../lib/hmac.ts';
import type { HttpRequest } from '../../lib/http.ts';
import type { Caller } from '../call.ts';
import { endpointOf } from '../endpoint.ts';
import { refusal } from './refusals.ts';
import { formatTimestamp, readSignature, type Signature } from './signature.ts';
import { expectedSignature, signingKey } from './sigv4.ts';

// This file finds out who sent a request, by its signature or by an instance's identity document.

export const MAX_SKEW_MS = 15 * 60_000;
const IDENTITY_SCHEME = 'CFN_V1 ';

export interface Authenticated {
  caller: Caller;
  region: string;
  service: string;
}

export function presentsInstanceIdentity(request: HttpRequest): boolean {
  return request.headers.authorization?.startsWith(IDENTITY_SCHEME) ?? false;
}

/**
 * Verifies Signature Version 4, in headers or in a presigned URL, or an instance's identity; anything else is refused.
 * `payloadHash` is the body's SHA-256 in hex or, for S3, what the client signed in its place (`UNSIGNED-PAYLOAD`,
 * `STREAMING-...`). The caller must check that `service` is its own.
 */
export function authenticate(request: HttpRequest, services: Services, payloadHash: string): Authenticated {
  // An instance's identity never expires, and any process in the guest can read it.
  if (presentsInstanceIdentity(request) && request.fromNetwork) throw refusal('unsigned', '');
  if (presentsInstanceIdentity(request)) return authenticateInstance(request, services);
  const endpoint = endpointOf(request.headers.host);
  const claim = readSignature(request);
  if (!claim) throw refusal('unsigned', endpoint?.service ?? '');
  const { region, service } = claim;
  if (endpoint?.region !== undefined && endpoint.region !== region) throw wrongRegion(claim, endpoint.region);

  const { secretAccessKey, caller } = lookUpKey(services, claim);
  checkTime(claim);
  const expected = expectedSignature(request, claim, signingKey(secretAccessKey, claim.scope), payloadHash);
  if (!sameSignature(claim.value, expected)) throw refusal('mismatch', service);
  return { caller, region, service };
}

/**
 * Returns the secret and the holder of a key. An unknown, inactive or expired key is refused in `service`'s wording.
 */
export function lookUpKey(
  services: Services,
  presented: { service: string; accessKeyId: string; sessionToken?: string | undefined },
): { secretAccessKey: string; caller: Caller } {
  const holder = services.iam.findKey(presented.accessKeyId, presented.sessionToken || undefined);
  if (!holder) throw refusal('unknownKey', presented.service, '`stackyard env` prints the keys of this server.');
  if (holder.expiresAt !== undefined && holder.expiresAt <= Date.now())
    throw refusal('expiredToken', presented.service);
  return { secretAccessKey: holder.secretAccessKey, caller: holder.identity };
}

function wrongRegion({ service, region }: Signature, expected: string): ApiError {
  const message =
    service === 's3'
      ? `The authorization header is malformed; the region '${region}' is wrong; expecting '${expected}'`
      : 'Credential should be scoped to a valid region.';
  return refusal('scope', service, message);
}

function checkTime({ service, timestamp, signedAt, lifetimeSeconds }: Signature): void {
  const now = Date.now();
  if (signedAt > now + MAX_SKEW_MS) {
    const limit = `${formatTimestamp(now + MAX_SKEW_MS)} (${formatTimestamp(now)} + 15 min.)`;
    throw refusal('skewed', service, `Signature not yet current: ${timestamp} is still later than ${limit}`);
  }
  const lifetime = lifetimeSeconds === undefined ? MAX_SKEW_MS : lifetimeSeconds * 1000;
  if (signedAt < now - lifetime) {
    const limit = `${formatTimestamp(now - lifetime)} (${formatTimestamp(now)} - ${Math.round(lifetime / 60_000)} min.)`;
    const message = `Signature expired: ${timestamp} is now earlier than ${limit}`;
    throw refusal(lifetimeSeconds === undefined ? 'skewed' : 'expiredUrl', service, message);
  }
}

function authenticateInstance(request: HttpRequest, services: Services): Authenticated {
  const [encoded = '', signature = ''] = (request.headers.authorization ?? '').slice(IDENTITY_SCHEME.length).split(':');
  const identity = verifyIdentity(services.context.secret, Buffer.from(encoded, 'base64').toString(), signature);
  if (!identity) throw new ApiError('AccessDenied', 'The instance identity document is not valid.', { status: 403 });
  // The document is a bearer token with no expiry, so one that leaks must be of no use to another guest.
  if (request.instanceId !== undefined && request.instanceId !== identity.instanceId) {
    const message = `The identity of instance ${identity.instanceId} was presented by instance ${request.instanceId}.`;
    throw new ApiError('AccessDenied', message, { status: 403 });
  }
  return {
    caller: { kind: 'instance', ...identity },
    region: endpointOf(request.headers.host)?.region ?? identity.region,
    service: 'cloudformation',
  };
}
