import { randomUUID } from 'node:crypto';
import type { Compute } from '../../compute/compute.ts';
import { SANDBOX_PREFIX } from '../../compute/sandboxes/sandboxes.ts';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import { MAX_PAYLOAD_BYTES } from '../../protocol/sandbox.ts';
import type { ServiceContext } from '../common/context.ts';
import type { MachineOptions } from '../service.ts';
import type { Services } from '../services.ts';
import { Archives } from './archives.ts';
import { EventQueue } from './event-queue.ts';
import { Functions } from './functions.ts';
import { Invocations } from './invocations.ts';
import { Layers } from './layers.ts';
import type {
  Attempt,
  FunctionVersion,
  Invocation,
  InvokeRequest,
  InvokeResult,
  LambdaFunction,
  Obstacle,
  Target,
} from './model.ts';
import type { Runner } from './runner.ts';
import { runtimeOf } from './settings.ts';

const MAX_EVENT_BYTES = 1_048_576;

/** The Lambda service: its stores, and what other services ask of it. */
export class Lambda {
  readonly archives: Archives;
  readonly layers: Layers;
  readonly functions: Functions;
  readonly invocations: Invocations;
  private readonly queue: EventQueue;
  private readonly compute: Compute | undefined;
  private runner?: Runner;
  private closed = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly services: Services,
    { compute, egress }: MachineOptions,
  ) {
    this.compute = compute;
    this.layers = new Layers(context);
    this.functions = new Functions(context, services, this.layers);
    this.invocations = new Invocations(context.store);
    this.queue = new EventQueue(context, (attempt) => this.run(attempt));
    this.archives = new Archives(context, services.s3, compute && egress, () => {
      const versions = this.functions.list().flatMap(({ latest, published }) => [latest, ...published]);
      return [...this.layers.all(), ...versions, ...versions.flatMap(({ layers }) => layers)].map(({ code }) => code);
    });
  }

  /** Clears away what an earlier server's sandboxes left in the store, and goes on with its events. */
  start(): void {
    const { ec2 } = this.services;
    for (const region of ec2.regionNames()) {
      for (const { id, appliance } of ec2.region(region).interfaces.list()) {
        if (!appliance?.guestId.startsWith(SANDBOX_PREFIX)) continue;
        const deletion = ec2.change(region, ({ interfaces }) => interfaces.delete(id));
        deletion.catch((error: unknown) => this.closed || this.context.log(`${id}: ${messageOf(error)}`));
      }
    }
    void this.archives.discardUnused();
    // Under --no-boot they wait for a server that can run them.
    if (this.compute) this.queue.resume();
  }

  close(): void {
    this.closed = true;
    this.queue.close();
    this.runner?.close();
  }

  /** Names the limit of ours that keeps a function from running, if there is one. */
  whyNotRun({ version }: Pick<Target, 'version'>): string | undefined {
    return whyOnlyRecorded(version) ?? (this.compute ? undefined : 'Stackyard runs no functions under --no-boot.');
  }

  /** Runs a function, and waits for it. Whatever becomes of the invocation is in its outcome. */
  invoke(request: InvokeRequest, progress?: Attempt['progress']): Promise<InvokeResult> {
    this.check(request, MAX_PAYLOAD_BYTES);
    return this.run({ requestId: randomUUID(), number: 1, mode: 'RequestResponse', request, progress });
  }

  /** Stores an event in this turn, and returns its request id. It is retried as on Lambda, and outlasts the server. */
  enqueue(request: InvokeRequest, progress?: Attempt['progress']): string {
    this.check(request, MAX_EVENT_BYTES);
    return this.queue.add(request, progress);
  }

  /** Says whether an event is running or waiting to. */
  isQueued(requestId: string): boolean {
    return this.queue.has(requestId);
  }

  /** Keeps an event from being tried again. An attempt that is under way goes on. */
  cancel(requestId: string): void {
    this.queue.remove(requestId);
  }

  /** Finds the invocation behind a request, by the request's `instanceId`. */
  callerOf(sandboxId: string | undefined): Invocation | undefined {
    return this.runner?.callerOf(sandboxId ?? '');
  }

  /** Adds to the record of the invocation behind a request, if there is one. */
  note(sandboxId: string | undefined, obstacle: Obstacle): void {
    this.runner?.note(sandboxId ?? '', obstacle);
  }

  /** Lists the dropped connections of an invocation that is still running. */
  async dropsSoFar(requestId: string): Promise<Drop[]> {
    return (await this.runner?.dropsSoFar(requestId)) ?? [];
  }

  /** Follows a change to a function's code or settings, and resolves once its idle sandboxes have left their subnets. */
  async noteChanged({ arn }: LambdaFunction): Promise<void> {
    await Promise.all([this.archives.discardUnused(), this.runner?.pool.retire(arn)]);
  }

  async deleteFunction(fn: LambdaFunction): Promise<void> {
    this.functions.forget(fn);
    await Promise.all([this.archives.discardUnused(), this.runner?.pool.remove(fn.arn)]);
  }

  private check({ region, functionName, payload }: InvokeRequest, maxBytes: number): void {
    this.functions.get(region, functionName);
    if (Buffer.byteLength(payload) <= maxBytes) return;
    const message = `Request must be smaller than ${maxBytes} bytes for the InvokeFunction operation`;
    throw new ApiError('RequestEntityTooLargeException', message, { status: 413 });
  }

  private async run(attempt: Attempt): Promise<InvokeResult> {
    // EC2 restores the networks first.
    const [{ Runner }] = await Promise.all([import('./runner.ts'), this.services.ec2.recovered]);
    if (this.closed) throw new Error('The server is stopping.');
    this.runner ??= new Runner(this.services, this.compute);
    return this.runner.run(attempt);
  }
}

/** Names what Stackyard lacks to run a function on any server, if it lacks anything. */
export function whyOnlyRecorded({ settings, code, layers }: FunctionVersion): string | undefined {
  if (code.kind === 'given') return 'The function was given or assumed, so Stackyard has no code for it.';
  if (code.kind === 'image') return 'Stackyard does not run functions from container images.';
  if (!runtimeOf(settings)) return `Stackyard runs Python and Node.js functions, and not ${settings.Runtime}.`;
  const absent = [code, ...layers.map((layer) => layer.code)].find((each) => each?.kind === 'absent');
  if (absent) {
    return `Stackyard has no bucket ${absent.bucket}, from which the code comes. Create it and upload ${absent.key}, or serve with --mirror.`;
  }
  const foreign = layers.find((layer) => !layer.code);
  return foreign && `Stackyard does not have the layer ${foreign.arn}, which is another account's.`;
}
