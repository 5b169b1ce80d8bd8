import { randomBytes } from 'node:crypto';
import { endpointOf } from '../../../api/endpoint.ts';
import type { RawApi } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../../lib/http.ts';
import { DEFAULT_REGION, urlSuffixOf } from '../../../lib/regions.ts';
import type { Services } from '../../services.ts';
import { S3Error } from '../errors.ts';
import type { Bucket } from '../model.ts';
import { authorizeS3 } from './access.ts';
import { authenticateS3 } from './authenticate.ts';
import { readInput, writeError, writeOutput } from './codec.ts';
import { aclOperations } from './operations/acls.ts';
import { bucketSettingOperations } from './operations/bucket-settings.ts';
import { bucketOperations } from './operations/buckets.ts';
import { configurationOperations } from './operations/configurations.ts';
import { listingOperations } from './operations/listing.ts';
import { multipartOperations } from './operations/multipart.ts';
import { readOperations } from './operations/reads.ts';
import { writeOperations } from './operations/writes.ts';
import { addressedBucket, parseRequest, type S3Request } from './request.ts';
import { createRouter } from './routing.ts';

const OPERATIONS = [
  ...bucketOperations,
  ...bucketSettingOperations,
  ...configurationOperations,
  ...aclOperations,
  ...listingOperations,
  ...readOperations,
  ...writeOperations,
  ...multipartOperations,
];
const route = createRouter(OPERATIONS);

async function answer(request: HttpRequest, services: Services): Promise<HttpResponse> {
  const s3Request = parseRequest(request);
  const call = authenticateS3(s3Request, services);
  const operation = route(s3Request);
  const { schema, permission } = operation;
  if (call.bucket && schema[2] !== 'CreateBucket') {
    const bucket = services.s3.buckets.get(call.bucket);
    if (schema[2] !== 'GetBucketLocation') checkRegion(call, bucket);
    const expectedOwner = call.headers['x-amz-expected-bucket-owner'] ?? services.context.accountId;
    if (expectedOwner !== services.context.accountId)
      throw new ApiError('AccessDenied', 'Access Denied', { status: 403 });
  }
  if (permission) authorizeS3(call, permission, call);
  return writeOutput(schema, (await operation.handle(await readInput(schema, call), call)) ?? {});
}

/** Each of AWS's host names serves one region's buckets. The server's own port serves them all. */
function checkRegion({ request, virtualHosted }: S3Request, { name, region }: Bucket): void {
  const endpoint = endpointOf(request.headers.host);
  if (!endpoint || (endpoint.region ?? (virtualHosted ? region : DEFAULT_REGION)) === region) return;
  throw new S3Error(
    'PermanentRedirect',
    'The bucket you are attempting to access must be addressed using the specified endpoint. Please send all future requests to this endpoint.',
    { status: 301, elements: { Endpoint: `${name}.s3.${region}.${urlSuffixOf(region)}`, Bucket: name } },
  );
}

export const s3Api: RawApi = {
  name: 's3',
  actionNames: OPERATIONS.map(({ schema }) => schema[2]),
  writeError,

  async handle(request, services) {
    const requestId = randomBytes(8).toString('hex').toUpperCase();
    const response = await answer(request, services)
      .catch((error: unknown) => {
        if (error instanceof ApiError) return writeError(error, requestId);
        throw error;
      })
      .finally(() => request.body.resume());
    const region = services.s3.buckets.find(addressedBucket(request) ?? '')?.region;
    const headers = { 'x-amz-request-id': requestId, ...(region && { 'x-amz-bucket-region': region }) };
    return { ...response, headers: { ...response.headers, ...headers } };
  },
};
