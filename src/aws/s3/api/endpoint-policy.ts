import { authorizeAtEndpoint } from '../../../api/auth/authorize.ts';
import { splitUrl } from '../../../api/endpoint.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { isAwsHost, serviceOfHost } from '../../../lib/aws-hosts.ts';
import type { HttpRequest, HttpResponse } from '../../../lib/http.ts';
import { partitionOf } from '../../../lib/regions.ts';
import { isForWaitHandle } from '../../cloudformation/api/wait-handle-endpoint.ts';
import { type Sender, senderOf } from '../../common/sender.ts';
import { publicImageSystem } from '../../ec2/public-images.ts';
import type { Services } from '../../services.ts';
import { writeError } from './codec.ts';
import { addressedBucket } from './request.ts';

/** The account that owns AWS's buckets. Any account but ours will do. */
const AWS_ACCOUNT = '000000000000';

/**
 * Returns the denial if a VPC endpoint's policy forbids a request to one of AWS's own buckets: those of wait handles,
 * of public downloads and of Amazon Linux's packages. No API of ours authorises such requests.
 */
export function denialAtEndpoint(services: Services, request: HttpRequest): HttpResponse | undefined {
  const sender = senderOf(services, request);
  const objects = sender ? objectsOfAws(services, request, sender) : [];
  const denials = objects.flatMap((object) => {
    const region = sender?.region ?? '';
    const permission = {
      action: request.method === 'PUT' ? 's3:PutObject' : 's3:GetObject',
      resource: `arn:${partitionOf(region)}:s3:::${object}`,
      context: { 'aws:ResourceAccount': AWS_ACCOUNT, 's3:ResourceAccount': AWS_ACCOUNT },
    };
    try {
      authorizeAtEndpoint({ region, request, services }, permission);
      return [];
    } catch (error) {
      if (error instanceof ApiError) return [error];
      throw error;
    }
  });
  const [denial] = denials;
  return denial && denials.length === objects.length ? writeError(denial, '') : undefined;
}

/** Lists the names that the object may have, as `bucket/key`. The request passes if any of them is allowed. */
function objectsOfAws(
  { s3 }: Services,
  request: HttpRequest,
  { region, imageId = '', baseImageId = imageId }: Sender,
): string[] {
  const host = request.headers.host ?? '';
  const { path } = splitUrl(request.url);
  if (!isAwsHost(host))
    return packageBuckets(publicImageSystem(baseImageId)?.release, region).map((each) => each + path);
  const bucket = serviceOfHost(host) === 's3' ? addressedBucket(request) : undefined;
  if (bucket === undefined || s3.hasBucket(bucket)) return [];
  if (!isForWaitHandle(request) && request.method !== 'GET' && request.method !== 'HEAD') return [];
  return [host.startsWith(`${bucket}.`) ? bucket + path : path.slice(1)];
}

function packageBuckets(release: string | undefined, region: string): string[] {
  if (release === '2023') return [`al2023-repos-${region}-de612dc2`];
  if (release === '2') return [`amazonlinux-2-repos-${region}`, `amazonlinux.${region}.amazonaws.com`];
  return [`packages.${region}.amazonaws.com`, `repo.${region}.amazonaws.com`];
}
