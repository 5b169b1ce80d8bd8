import { authorizeAtEndpoint } from '../api/auth/authorize.ts';
import { isForWaitHandle } from '../api/cloudformation/wait-handle-endpoint.ts';
import { splitUrl } from '../api/endpoint.ts';
import { addressedBucket } from '../api/s3/addressing.ts';
import { writeError } from '../api/s3/codec.ts';
import { ApiError } from '../protocol/api-error.ts';
import { isAwsHost, serviceOfHost } from '../protocol/aws-hosts.ts';
import type { HttpRequest, HttpResponse } from '../protocol/http.ts';
import { partitionOf } from '../protocol/regions.ts';
import type { Instance } from '../services/ec2/ec2.ts';
import { publicImageSystem } from '../services/ec2/public-images.ts';
import type { Services } from '../services/services.ts';

/** Any account but ours. */
const AWS_ACCOUNT = '000000000000';

/**
 * An endpoint's policy also covers AWS's own buckets, which no API of ours authorises: those of wait handles, of public
 * downloads and of Amazon Linux's packages. Undefined unless it denies this request to one of them.
 */
export function denialAtEndpoint(services: Services, request: HttpRequest): HttpResponse | undefined {
  const sender = services.ec2.instances.find(request.instanceId ?? '');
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

/** The names that the object may have, as `bucket/key`. One that is allowed is enough. */
function objectsOfAws({ s3 }: Services, request: HttpRequest, { region, imageId }: Instance): string[] {
  const host = request.headers.host ?? '';
  const { path } = splitUrl(request.url);
  if (!isAwsHost(host)) return packageBuckets(publicImageSystem(imageId)?.release, region).map((each) => each + path);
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
