import { EventEmitter, once } from 'node:events';
import { hmac, sameSignature } from '../../../lib/hmac.ts';
import { urlSuffixOf } from '../../../lib/regions.ts';
import type { Collection } from '../../../store/collection.ts';
import type { ServiceContext } from '../../common/context.ts';

/** A request that has been sent to a provider, and that its resource still waits on. */
export interface CustomRequest {
  /** The token of the operation on the resource, so that a resumed operation finds its request. */
  id: string;
  stackId: string;
  logicalId: string;
  sentAt: number;
  /** When `ServiceTimeout` runs out, by the engine's clock. */
  deadline: number;
  /** The request id of the Lambda event that carries it, if nothing else was sent it. */
  eventId?: string;
  /** Why a topic passed it to nobody. */
  undelivered?: string;
  /** Whether a function gave the ResponseURL to something else, which may answer after the function has returned. */
  handedOver?: boolean;
  /** The first body that was put to the ResponseURL, cut to the length that AWS accepts, and its whole length. */
  response?: { text: string; bytes: number };
}

const URL_LIFETIME_SECONDS = 7200;
const RESPONSE_KEY = /\/(arn:[^|]+)\|([^|]+)\|([^|/]+)$/;

/** The requests of custom resources, and the presigned URLs to which their providers put the responses. */
export class CustomRequests {
  private readonly requests: Collection<CustomRequest>;
  /** The physical resources that a provider knows of. The others came from given answers. */
  private readonly provided: Collection<{ stackId: string }>;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly watchers = new Set<(stackId: string) => boolean>();

  constructor(private readonly context: ServiceContext) {
    this.requests = context.store.collection('custom-resources.requests');
    this.provided = context.store.collection('custom-resources.provided');
  }

  get(stackId: string, id: string): CustomRequest | undefined {
    return this.requests.get(stackId, id);
  }

  list(stackId: string): CustomRequest[] {
    return this.requests.list(stackId);
  }

  save(request: CustomRequest): void {
    this.requests.put(request.stackId, request.id, request);
    this.notify(request.stackId);
  }

  notify(stackId: string): void {
    this.changes.emit(stackId);
  }

  close({ stackId, id }: CustomRequest): void {
    this.requests.delete(stackId, id);
  }

  /** Resolves when one of the stack's requests may have changed. */
  changed(stackId: string, signal: AbortSignal): Promise<unknown> {
    return once(this.changes, stackId, { signal });
  }

  /** Until the returned function is called, the watched stacks do not wait for a response that cannot come. */
  hurry(isWatched: (stackId: string) => boolean): () => void {
    this.watchers.add(isWatched);
    for (const stackId of this.changes.eventNames()) if (stackId !== 'error') this.changes.emit(stackId);
    return () => void this.watchers.delete(isWatched);
  }

  isHurried(stackId: string): boolean {
    return [...this.watchers].some((isWatched) => isWatched(stackId));
  }

  /** The URL has the form of a SigV4 one, in the bucket that AWS keeps for responses. */
  responseUrl(region: string, request: CustomRequest): string {
    const date = new Date(request.sentAt).toISOString().replace(/[-:]|\.\d+/g, '');
    const query = new URLSearchParams({
      'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
      'X-Amz-Date': date,
      'X-Amz-SignedHeaders': 'host',
      'X-Amz-Expires': String(URL_LIFETIME_SECONDS),
      'X-Amz-Credential': `AKIACUSTOMRESOURCE00/${date.slice(0, 8)}/${region}/s3/aws4_request`,
      'X-Amz-Signature': this.signatureOf(request),
    });
    const bucket = `cloudformation-custom-resource-response-${region.replaceAll('-', '')}`;
    const endpoint = region === 'us-east-1' ? 's3' : `s3.${region}`;
    const key = encodeURIComponent([request.stackId, request.logicalId, request.id].join('|')).replaceAll('%2F', '/');
    return `https://${bucket}.${endpoint}.${urlSuffixOf(region)}/${key}?${query.toString()}`;
  }

  signatureOf({ id }: Pick<CustomRequest, 'id'>): string {
    return hmac(hmac(this.context.secret, 'custom-resource-response'), id).toString('hex');
  }

  /** Names the request that a URL is signed for. As on S3, the URL still works when nobody waits for it any more. */
  signedBy(url: string): Pick<CustomRequest, 'stackId' | 'id'> | undefined {
    const parsed = URL.parse(url, 'http://localhost');
    const path = parsed?.pathname.replace(/%3A/gi, ':').replace(/%7C/gi, '|') ?? '';
    const [, stackId = '', , id] = RESPONSE_KEY.exec(path) ?? [];
    const signature = parsed?.searchParams.get('X-Amz-Signature') ?? '';
    return id !== undefined && sameSignature(signature, this.signatureOf({ id })) ? { stackId, id } : undefined;
  }

  isProvided(stackId: string, logicalId: string, physicalId: string): boolean {
    return this.provided.get(stackId, `${logicalId}/${physicalId}`) !== undefined;
  }

  setProvided(stackId: string, logicalId: string, physicalId: string, isProvided: boolean): void {
    if (isProvided) this.provided.put(stackId, `${logicalId}/${physicalId}`, { stackId });
    else this.provided.delete(stackId, `${logicalId}/${physicalId}`);
  }

  /** Forgets what is left of stacks that are gone, such as the resources that they retained. */
  forgetStacks(isGone: (stackId: string) => boolean): void {
    for (const collection of [this.requests, this.provided]) {
      for (const stackId of new Set(collection.all().map((each) => each.stackId))) {
        if (isGone(stackId)) collection.clear(stackId);
      }
    }
  }
}
