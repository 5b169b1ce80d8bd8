import { readBody } from '../../api/wire/read-body.ts';
import type { Egress } from '../../egress/egress.ts';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { QUOTAS } from '../../template/limits.ts';
import type { S3 } from '../s3/s3.ts';

const DOWNLOAD_TIMEOUT_MS = 30_000;

/** Reads a template from one of our buckets or, for a bucket we lack, from a mirror or from real S3. */
export async function readTemplateUrl(url: string, s3: S3, egress: Egress): Promise<string> {
  const address = s3.addressAt(url);
  if (!address) {
    const explanation = 'It must be an S3 URL or, with `stackyard up`, the path of a local file written as plain text.';
    throw validationError('TemplateURL must be a supported URL.', explanation);
  }
  try {
    const text = s3.isElsewhere(address)
      ? await download(url, egress)
      : await s3.readText(address, QUOTAS.templateBytes);
    if (text !== undefined) return text;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const tooLarge = error.code.endsWith('EntityTooLarge');
    throw validationError(
      tooLarge ? `Template may not exceed ${QUOTAS.templateBytes} bytes in size.` : `S3 error: ${error.message}`,
    );
  }
  if (s3.hasBucket(address.bucket)) {
    const explanation = `The bucket ${address.bucket} was assumed, and no file near the template is called ${address.key}.`;
    throw validationError('S3 error: The specified key does not exist.', explanation);
  }
  throw validationError(
    // Only AWS::Include takes this form of address.
    url.startsWith('s3:')
      ? `S3 bucket [${address.bucket}] does not exist.`
      : 'S3 error: The specified bucket does not exist',
    `There is no bucket ${address.bucket} here. Create it and upload ${address.key}, or serve with --mirror URL=FILE.`,
  );
}

async function download(url: string, egress: Egress): Promise<string | undefined> {
  const { host, pathname, search } = new URL(url.replace(/^s3:\/\/([^/]+)/, 'https://$1.s3.amazonaws.com'));
  const response = await egress.get(host, pathname + search, DOWNLOAD_TIMEOUT_MS);
  if (!response) return undefined;
  const { body } = response;
  try {
    if (response.status !== 200) throw new ApiError('AccessDenied', 'Access Denied');
    return (await readBody({ headers: {}, body }, QUOTAS.templateBytes)).toString();
  } finally {
    body.destroy();
  }
}
