import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Authentication, BasicAuthentication, S3Authentication } from '../../init/authentication.ts';
import { messageOf } from '../../lib/host-error.ts';
import { keysOf } from '../aws/credentials.ts';
import { signV2, signV4 } from '../aws/sign.ts';
import type { Warner } from '../common/events.ts';
import { Failure } from '../common/failure.ts';
import {
  COMMON_HEADERS,
  decodersFor,
  type Headers,
  httpFailure,
  logResponse,
  open,
  parseUrl,
  readLoggedReply,
} from '../http/request.ts';
import { RemoteFailure, withRetries } from '../http/retry.ts';
import { assumeS3, locateInS3, readS3Endpoints, type S3Location } from './s3-location.ts';

const MAX_REDIRECTS = 30;
const REDIRECTS = [301, 302, 303, 307, 308];

export class Downloader {
  readonly #endpoints = readS3Endpoints();

  constructor(private readonly entries: Map<string, Authentication>) {}

  /** Streams a URL into a file. `authentication` names an entry to use instead of the one that matches the URL. */
  async save(address: string, file: string, warner: Warner, authentication?: string): Promise<void> {
    const named = authentication === undefined ? undefined : this.entries.get(authentication);
    if (authentication !== undefined && !named) {
      warner.ignore(`There is no authentication entry named ${authentication}, so it is ignored, as on AWS.`);
    }
    try {
      const url = parseUrl(address);
      const s3 = locateInS3(url, this.#endpoints);
      const entry = named ?? matchAuthentication([...this.entries.values()], url, s3, warner.tolerate);
      if (entry?.type === 's3' && !s3?.portable) {
        warner.tolerate(
          `AWS's cfn-init does not sign for ${url.origin}. Write https://BUCKET.s3.REGION.amazonaws.com.`,
          'init-unsigned-url',
        );
      }
      await withRetries(() => this.#attempt(url, entry, file));
    } catch (error) {
      throw new Failure(`Failed to retrieve ${address}: ${messageOf(error)}`, error instanceof Failure ? error : {});
    }
  }

  async #attempt(first: URL, entry: Authentication | undefined, file: string): Promise<void> {
    for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const headers = { ...COMMON_HEADERS, Accept: '*/*', ...(await this.#authorize(url, first, entry)) };
      const response = await open({ url, headers, proxies: {} });
      logResponse(url, response);
      const {
        statusCode: status = 0,
        headers: { location },
      } = response;
      if (location && REDIRECTS.includes(status)) {
        response.destroy();
        url = parseUrl(new URL(location, url).href);
        continue;
      }
      const isS3 = locateInS3(url, this.#endpoints) !== undefined;
      if (status < 300) return receive(response, file, isS3);
      const reply = await readLoggedReply(response);
      if (reply.body.includes('<Code>SignatureDoesNotMatch<') && entry) throw httpFailure(reply, explainMismatch(url));
      throw httpFailure(reply, status === 401 || status === 403 ? explainRefusal(entry, isS3) : undefined);
    }
    throw new Failure(`Exceeded ${MAX_REDIRECTS} redirects`);
  }

  /** After a redirect, a password goes only to the same host, and a signature only there or to S3. */
  async #authorize(url: URL, first: URL, entry: Authentication | undefined): Promise<Headers> {
    const sameHost = url.origin === first.origin || (url.host === first.host && url.protocol === 'https:');
    if (entry?.type === 'basic') return sameHost ? basicHeaders(entry) : {};
    const s3 = locateInS3(url, this.#endpoints) ?? (sameHost ? assumeS3(url) : undefined);
    return entry && s3 ? s3Headers(entry, url, s3) : {};
  }
}

async function receive(response: IncomingMessage, file: string, isS3: boolean): Promise<void> {
  const { etag = '-', 'x-amz-server-side-encryption': encryption = '' } = response.headers;
  const md5 = isS3 && !etag.includes('-') && !encryption.includes('aws:kms') ? createHash('md5') : undefined;
  const written = pipeline([response, ...(await decodersFor(response)), createWriteStream(file)]);
  if (md5) response.on('data', (chunk: Buffer) => md5.update(chunk));
  await written;
  const digest = md5?.digest('hex');
  if (digest && digest !== etag.replaceAll('"', '')) {
    throw new RemoteFailure(`Expected checksum ${etag} does not match received checksum ${digest}`, 'transient');
  }
}

function explainMismatch({ pathname }: URL): string {
  return pathname.includes('+')
    ? 'S3 reads a + in a path as a space, and cfn-init signs it as a plus. Write %20 or %2B.'
    : 'Check the secret key.';
}

function explainRefusal(entry: Authentication | undefined, isS3: boolean): string {
  if (!entry)
    return `The request was anonymous: no AWS::CloudFormation::Authentication entry lists this ${isS3 ? 'bucket' : 'host'}.`;
  if (entry.type === 'basic') return 'The server refused the username and password.';
  return `Check that the object exists and that ${'role' in entry.keys ? `role ${entry.keys.role}` : 'the access key'} may s3:GetObject it.`;
}

/** The entry that lists a URL's bucket or host. */
function matchAuthentication(
  entries: Authentication[],
  url: URL,
  s3: S3Location | undefined,
  tolerate: Warner['tolerate'],
): Authentication | undefined {
  const basics = entries.filter((entry) => entry.type === 'basic');
  const exact =
    entries.findLast((entry) => entry.type === 's3' && s3 && entry.buckets.includes(s3.bucket)) ??
    basics.findLast(({ uris }) => uris.includes(url.host));
  if (exact) return exact;
  const loose = basics.findLast(({ uris }) => uris.some((uri) => isUnder(url, uri)));
  if (loose)
    tolerate(`AWS's cfn-init matches uris only when written as a bare host. Write ${url.host}.`, 'init-loose-uri');
  return loose;
}

function isUnder(url: URL, uri: string): boolean {
  const text = uri.includes('://') ? uri : `${url.protocol}//${uri}`;
  if (!URL.canParse(text)) return false;
  const { origin, pathname } = new URL(text);
  return origin === url.origin && `${url.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'));
}

function basicHeaders({ username, password }: BasicAuthentication): Headers {
  return { Authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` };
}

async function s3Headers(entry: S3Authentication, url: URL, s3: S3Location): Promise<Headers> {
  const keys = await keysOf(entry.keys);
  return s3.signatureVersion === 2
    ? signV2(s3.resource, keys)
    : signV4(url, {}, { service: 's3', region: s3.region }, keys);
}
