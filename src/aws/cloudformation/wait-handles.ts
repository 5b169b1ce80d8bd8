import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { sameSignature } from '../../lib/hmac.ts';
import { urlSuffixOf } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';

export interface HandleSignal {
  uniqueId: string;
  status: 'SUCCESS' | 'FAILURE';
  reason: string;
  data: string;
}

export interface WaitHandle {
  /** `<stack id>/<logical id>`, which is also the key of its object in AWS's bucket. */
  key: string;
  signature: string;
  expiresAt: number;
  signals: HandleSignal[];
  /** Whether something that is not a signal was put. S3 accepts it, and the wait condition fails on it. */
  unparsable?: boolean;
  /** Whether the signal is taken as sent, because an instance would have sent it and nothing boots. */
  assumed?: boolean;
  /** When the bootstrap that would have signalled it ended without doing so. */
  abandonedAt?: number;
}

const LIFETIME_SECONDS = 86_399;
/** This limit is above any wait condition's count, and bounds what a guest can make the server store. */
const MAX_SIGNALS = 1000;

/** The presigned URLs of `AWS::CloudFormation::WaitConditionHandle`, and the signals put to them. */
export class WaitHandles {
  private readonly handles: Collection<WaitHandle>;
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(context: ServiceContext) {
    this.handles = context.store.collection('wait-handles');
  }

  /**
   * Creates a handle and returns its URL. The URL has the form of a SigV4 one. Its signature is random, and good for
   * nothing but this handle.
   */
  create(region: string, key: string): string {
    const signature = randomBytes(32).toString('hex');
    this.save({ key, signature, expiresAt: Date.now() + LIFETIME_SECONDS * 1000, signals: [] });
    const date = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    const query = new URLSearchParams({
      'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
      'X-Amz-Date': date,
      'X-Amz-SignedHeaders': 'host',
      'X-Amz-Expires': String(LIFETIME_SECONDS),
      'X-Amz-Credential': `AKIAWAITCONDITION000/${date.slice(0, 8)}/${region}/s3/aws4_request`,
      'X-Amz-Signature': signature,
    });
    const host = `cloudformation-waitcondition-${region}.s3.${urlSuffixOf(region)}`;
    return `https://${host}/${key.replaceAll(':', '%3A')}?${query.toString()}`;
  }

  /** Finds the handle that a URL, or its path and query, names and is signed for. */
  find(url: string): WaitHandle | undefined {
    const parsed = URL.parse(url, 'http://localhost');
    const key = /\/(arn:.*)/.exec(parsed?.pathname.replace(/%3A/gi, ':') ?? '')?.[1];
    const handle = key === undefined ? undefined : this.handles.get('', key);
    return handle && sameSignature(parsed?.searchParams.get('X-Amz-Signature') ?? '', handle.signature)
      ? handle
      : undefined;
  }

  /** Stores a signal. A repeated unique id is ignored. */
  signal(handle: WaitHandle, signal: HandleSignal): void {
    if (handle.signals.length >= MAX_SIGNALS || handle.signals.some(({ uniqueId }) => uniqueId === signal.uniqueId))
      return;
    this.save({ ...handle, signals: [...handle.signals, signal] });
  }

  mark(url: string, facts: Pick<WaitHandle, 'unparsable' | 'assumed' | 'abandonedAt'>): void {
    const handle = this.find(url);
    if (handle) this.save({ ...handle, ...facts });
  }

  /** Makes the handle fit for another try by the senders that failed. */
  forgetFailures(url: string): void {
    const handle = this.find(url);
    if (!handle) return;
    const signals = handle.signals.filter(({ status }) => status !== 'FAILURE');
    this.save({ ...handle, signals, unparsable: undefined, abandonedAt: undefined });
  }

  /** Resolves when something has been put to the handle. */
  next({ key }: WaitHandle, signal: AbortSignal): Promise<unknown> {
    return once(this.changes, key, { signal });
  }

  delete(url: string): void {
    const handle = this.find(url);
    if (handle) this.handles.delete('', handle.key);
  }

  private save(handle: WaitHandle): void {
    this.handles.put('', handle.key, handle);
    this.changes.emit(handle.key);
  }
}
