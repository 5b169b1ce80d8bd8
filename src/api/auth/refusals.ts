import { ApiError } from '../../lib/api-error.ts';

// This file words each failure to authenticate as each kind of service does.

type Wording = [status: number, code: string, message?: string];

const MISMATCH = 'The request signature we calculated does not match the signature you provided.';
const INVALID_TOKEN = 'The security token included in the request is invalid.';
const EC2_FAILURE: Wording = [401, 'AuthFailure', 'AWS was not able to validate the provided access credentials'];

/**
 * AWS's services word the same refusal in four ways. An entry with no message takes the `detail` passed to `refusal`.
 */
const REFUSALS = {
  unsigned: {
    query: [403, 'MissingAuthenticationToken', 'Request is missing Authentication Token'],
    json: [400, 'MissingAuthenticationTokenException', 'Missing Authentication Token'],
    ec2: [400, 'MissingParameter', 'The request must contain the parameter AWSAccessKeyId'],
    s3: [403, 'AccessDenied', 'Access Denied'],
  },
  malformed: {
    query: [400, 'IncompleteSignature'],
    json: [400, 'IncompleteSignatureException'],
    ec2: [401, 'AuthFailure'],
    s3: [400, 'AuthorizationHeaderMalformed'],
  },
  scope: {
    query: [403, 'SignatureDoesNotMatch'],
    json: [400, 'InvalidSignatureException'],
    ec2: EC2_FAILURE,
    s3: [400, 'AuthorizationHeaderMalformed'],
  },
  unknownKey: {
    query: [403, 'InvalidClientTokenId', INVALID_TOKEN],
    json: [400, 'UnrecognizedClientException', INVALID_TOKEN],
    ec2: EC2_FAILURE,
    s3: [403, 'InvalidAccessKeyId', 'The AWS Access Key Id you provided does not exist in our records.'],
  },
  expiredToken: {
    query: [403, 'ExpiredToken', 'The security token included in the request is expired'],
    json: [400, 'ExpiredTokenException', 'The security token included in the request is expired'],
    ec2: [400, 'RequestExpired', 'Request has expired.'],
    s3: [400, 'ExpiredToken', 'The provided token has expired.'],
  },
  skewed: {
    query: [403, 'SignatureDoesNotMatch'],
    json: [400, 'InvalidSignatureException'],
    ec2: [400, 'RequestExpired', 'Request has expired.'],
    s3: [403, 'RequestTimeTooSkewed', 'The difference between the request time and the current time is too large.'],
  },
  expiredUrl: {
    query: [403, 'SignatureDoesNotMatch'],
    json: [400, 'InvalidSignatureException'],
    ec2: [400, 'RequestExpired', 'Request has expired.'],
    s3: [403, 'AccessDenied', 'Request has expired'],
  },
  mismatch: {
    query: [
      403,
      'SignatureDoesNotMatch',
      `${MISMATCH} Check your AWS Secret Access Key and signing method. Consult the service documentation for details.`,
    ],
    json: [
      400,
      'InvalidSignatureException',
      `${MISMATCH} Check your AWS Secret Access Key and signing method. Consult the service documentation for details.`,
    ],
    ec2: EC2_FAILURE,
    s3: [403, 'SignatureDoesNotMatch', `${MISMATCH} Check your key and signing method.`],
  },
} satisfies Record<string, Record<Dialect, Wording>>;

export type Dialect = 'query' | 'json' | 'ec2' | 's3';

const DIALECTS = new Map<string, Dialect>([
  ['ec2', 'ec2'],
  ['s3', 's3'],
  ['ssm', 'json'],
  ['secretsmanager', 'json'],
  ['logs', 'json'],
  ['lambda', 'json'],
  ['kms', 'json'],
  ['acm', 'json'],
]);

/** Names the style in which a service words refusals. SQS speaks JSON, but kept the Query protocol's wording. */
export function dialectOf(service: string): Dialect {
  return DIALECTS.get(service) ?? 'query';
}

/**
 * Builds an authentication error. `detail` is the message where AWS's varies, and our explanation where it does not.
 */
export function refusal(kind: keyof typeof REFUSALS, service: string, detail?: string): ApiError {
  const [status, code, message]: Wording = REFUSALS[kind][dialectOf(service)];
  return new ApiError(code, message ?? detail ?? code, { status, explanation: message && detail });
}
