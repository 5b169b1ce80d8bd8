import { authenticate, lookUpKey } from '../../../api/auth/authenticate.ts';
import { refusal } from '../../../api/auth/refusals.ts';
import { readSignature, type Signature } from '../../../api/auth/signature.ts';
import { signingKey } from '../../../api/auth/sigv4.ts';
import { endpointOf } from '../../../api/endpoint.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { DEFAULT_REGION } from '../../../lib/regions.ts';
import type { Services } from '../../services.ts';
import { invalidArgument, S3Error } from '../errors.ts';
import { ChunkSigner } from './aws-chunked.ts';
import type { S3Call } from './operation.ts';
import type { S3Request } from './request.ts';
import { authenticateV2 } from './sigv2.ts';

const SIGNED_CHUNKS = 'STREAMING-AWS4-HMAC-SHA256-PAYLOAD';
const PAYLOAD_HASH = new RegExp(
  `^([\\da-f]{64}|UNSIGNED-PAYLOAD|STREAMING-UNSIGNED-PAYLOAD-TRAILER|${SIGNED_CHUNKS}(-TRAILER)?)$`,
  'i',
);

/** Finds out who is calling. A request with no signature is anonymous; one with a bad signature is refused. */
export function authenticateS3(s3Request: S3Request, services: Services): S3Call {
  const { request } = s3Request;
  const claim = readSignature(request);
  if (!claim) {
    const caller = authenticateV2(s3Request, services);
    if (!caller && request.headers.authorization !== undefined) {
      throw invalidArgument('Unsupported Authorization Type', 'Authorization', '');
    }
    if (!caller && request.fromNetwork) {
      const explanation =
        'Stackyard answers other machines only if they sign their requests, whatever a bucket grants.';
      throw new ApiError('AccessDenied', 'Access Denied', { status: 403, explanation });
    }
    const region = endpointOf(request.headers.host)?.region ?? DEFAULT_REGION;
    return { ...s3Request, services, region, caller: caller ?? { kind: 'anonymous' } };
  }

  if (claim.service !== 's3') {
    const message = `The authorization header is malformed; incorrect service "${claim.service}". This endpoint belongs to "s3".`;
    throw refusal('scope', 's3', message);
  }
  const payloadHash = signedPayloadHash(s3Request, claim);
  const { caller, region } = authenticate(request, services, payloadHash);
  checkAllSigned(s3Request, claim);
  const chunkSigner = payloadHash.startsWith(SIGNED_CHUNKS)
    ? new ChunkSigner(claim, signingKey(lookUpKey(services, claim).secretAccessKey, claim.scope))
    : undefined;
  return { ...s3Request, services, region, caller, chunkSigner };
}

function signedPayloadHash({ request }: S3Request, claim: Signature): string {
  const name = 'x-amz-content-sha256';
  if (claim.lifetimeSeconds !== undefined && !claim.signedHeaders.includes(name)) return 'UNSIGNED-PAYLOAD';
  const hash = request.headers[name];
  if (hash === undefined) throw new ApiError('InvalidRequest', `Missing required header for this request: ${name}`);
  if (PAYLOAD_HASH.test(hash)) return hash;
  throw invalidArgument(`${name} must be UNSIGNED-PAYLOAD, ${SIGNED_CHUNKS}, or a valid sha256 value.`, name, hash);
}

/**
 * Refuses unsigned `x-amz-` headers. Otherwise the holder of a presigned upload URL could add a header that copies
 * another object, or publishes it.
 */
function checkAllSigned({ request }: S3Request, claim: Signature): void {
  const signed = ['x-amz-content-sha256', ...claim.signedHeaders.split(';')];
  const unsigned = Object.keys(request.headers).filter((name) => name.startsWith('x-amz-') && !signed.includes(name));
  if (unsigned.length === 0) return;
  throw new S3Error('AccessDenied', 'There were headers present in the request which were not signed', {
    status: 403,
    elements: { HeadersNotSigned: unsigned.join(', ') },
  });
}
