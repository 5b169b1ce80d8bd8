import { posix } from 'node:path';
import { withSmallKeys } from '../../../bootstrap/documents.ts';
import { quote } from '../../../bootstrap/shell/words.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { parseJson } from '../../../lib/json-text.ts';
import { textOf } from '../../../template/values.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { bucketArn } from '../../s3/buckets.ts';
import { listObjects } from '../../s3/listing.ts';
import type { Services } from '../../services.ts';
import { denialTo, presignedUrl } from './instance-role.ts';

// This file turns an aws:downloadContent step into a script, so that the download crosses the guest's own network.

const MOST_OBJECTS = 1000;
const CURL = 'curl --fail --silent --show-error --location --globoff --connect-timeout 20 --create-dirs';

export const failure = (message: string): string => `echo ${quote(message)} >&2; exit 1`;

function sourceOf({ sourceType, sourceInfo }: JsonObject): { type: string; info: JsonObject } {
  const info = withSmallKeys(typeof sourceInfo === 'string' ? parseJson(sourceInfo) : sourceInfo);
  return { type: textOf(sourceType) ?? '', info };
}

export function downloadLimitOf(inputs: JsonObject): string | undefined {
  const { type, info } = sourceOf(inputs);
  if (type === 'S3' || (type === 'HTTP' && (info.authMethod ?? 'None') === 'None')) return undefined;
  return `Stackyard downloads only from S3, and by HTTP with no password, and not from ${type}.`;
}

export function downloadScript(services: Services, instance: Instance, inputs: JsonObject, downloads: string): string {
  const { type, info } = sourceOf(inputs);
  const written = textOf(inputs.destinationPath) ?? '';
  const destination = written.startsWith('/') ? written : `${downloads}/${written}`;
  if (type === 'HTTP') {
    const url = textOf(info.url)?.trim() ?? '';
    return fileScript(url, destination, posix.basename(URL.parse(url)?.pathname ?? ''));
  }

  const path = textOf(info.path)?.trim() ?? '';
  // A bucket's own URL has no key, and stands for all that is in it.
  const address = path.startsWith('http') && services.s3.addressAt(`${path.replace(/\/?$/, '/')}*`);
  if (!address)
    return failure(`The sourceInfo must have a path such as https://BUCKET.s3.amazonaws.com/KEY, and has "${path}".`);
  const [bucket, prefix] = [address.bucket, address.key.slice(0, -1)];
  const key = prefix.slice(0, -1);
  const urlOf = (name: string): string => presignedUrl(services, instance, 'GET', bucket, name);
  const keys = keysBelow(services, instance, bucket, prefix);
  if (keys.length === 0) return fileScript(urlOf(key), destination, posix.basename(key));
  if (keys.length > MOST_OBJECTS) return failure(`Stackyard downloads at most ${MOST_OBJECTS} objects in a step.`);
  const files = keys.map((name) =>
    fetchLine(urlOf(name), quote(posix.join(destination, posix.join('/', name.slice(prefix.length))))),
  );
  return [...files, `echo ${quote(`Content downloaded to ${destination}`)}`].join('\n');
}

/** The agent takes a path for a folder if it may list the bucket, and finds objects below the path. */
function keysBelow(services: Services, instance: Instance, name: string, prefix: string): string[] {
  const bucket = services.s3.buckets.find(name);
  if (!bucket) return [];
  const resourcePolicy = bucket.policy === undefined ? undefined : (JSON.parse(bucket.policy) as JsonObject);
  const permission = {
    action: 's3:ListBucket',
    resource: bucketArn(bucket),
    resourcePolicy,
    context: { 's3:prefix': prefix },
  };
  if (denialTo(services, instance, permission)) return [];
  const query = { bucket: name, prefix, delimiter: '', after: '', limit: MOST_OBJECTS + 1 };
  return listObjects(services.s3.versions, query).items.flatMap(({ key }) => (key.endsWith('/') ? [] : key));
}

/** A file keeps its name if the destination is a folder, and otherwise takes the destination's. */
function fileScript(url: string, destination: string, name: string): string {
  return [
    `file=${quote(destination)}`,
    `case $file in */) file=$file${quote(name)} ;; *) [ ! -d "$file" ] || file=$file/${quote(name)} ;; esac`,
    fetchLine(url, '"$file"'),
    'echo "Content downloaded to $file"',
  ].join('\n');
}

function fetchLine(url: string, file: string): string {
  return `${CURL} --output ${file} --url ${quote(url)} && chmod u+rwx ${file} || exit`;
}
