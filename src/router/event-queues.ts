import { Readable } from 'node:stream';
import { METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import type { HttpHandler, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import { EVENTS_AGE_HEADER, GUEST_EVENTS_PATH, LARGEST_EVENT_BATCH } from '../protocol/guest/guest-events.ts';

/** The limits of each guest's backlog. Past either, the middle of it is dropped. */
const MAX_BYTES = 2 * LARGEST_EVENT_BATCH;
const MAX_BATCHES = 1000;
const NO_SERVER = 503;

interface Backlog {
  batches: { body: Buffer; receivedAt: number }[];
  sending?: Promise<void>;
}

/** Passes guests' events to the server, in order and one batch of a guest at a time, and keeps them while it is away. */
export class EventQueues {
  readonly #backlogs = new Map<string, Backlog>();

  constructor(private readonly forward: HttpHandler) {}

  async accept(instanceId: string, source: Readable): Promise<HttpResponse> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of source as AsyncIterable<Buffer>) {
      if ((length += chunk.length) <= LARGEST_EVENT_BATCH) chunks.push(chunk);
    }
    if (length > LARGEST_EVENT_BATCH) return textResponse(413, 'These are too many events.');

    const backlog = this.#backlogs.get(instanceId) ?? { batches: [] };
    this.#backlogs.set(instanceId, backlog);
    const { batches } = backlog;
    batches.push({ body: Buffer.concat(chunks), receivedAt: Date.now() });
    while (batches.length > MAX_BATCHES || batches.reduce((sum, { body }) => sum + body.length, 0) > MAX_BYTES) {
      batches.splice(batches.length >> 1, 1);
    }
    await this.deliver(instanceId);
    return { status: 204 };
  }

  /** Resolves when the server has all of a guest's events, or has been found away. */
  async deliver(instanceId: string): Promise<void> {
    const backlog = this.#backlogs.get(instanceId);
    if (!backlog) return;
    backlog.sending ??= this.#send(instanceId, backlog).finally(() => {
      backlog.sending = undefined;
      if (backlog.batches.length === 0) this.#backlogs.delete(instanceId);
    });
    await backlog.sending;
  }

  /** Sends every backlog to a server that has just attached. A delivery to the one before may yet have to fail. */
  deliverAll(): void {
    for (const instanceId of this.#backlogs.keys()) void this.deliver(instanceId).then(() => this.deliver(instanceId));
  }

  async #send(instanceId: string, { batches }: Backlog): Promise<void> {
    for (let batch = batches.shift(); batch; batch = batches.shift()) {
      const { status, body } = await this.forward({
        method: 'POST',
        scheme: 'http',
        url: GUEST_EVENTS_PATH,
        headers: { host: METADATA_ADDRESS, [EVENTS_AGE_HEADER]: String(Date.now() - batch.receivedAt) },
        instanceId,
        body: Readable.from([batch.body]),
        closed: new AbortController().signal,
      });
      if (body instanceof Readable) body.on('error', () => {}).resume();
      if (status === NO_SERVER) return void batches.unshift(batch);
    }
  }
}
