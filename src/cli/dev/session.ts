import { addAbortSignal } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { isBusy } from '../../lib/statuses.ts';
import type { DeployRequest, DevRequest, Outcome, StackListing } from '../../protocol/control/control.ts';
import { connect, runningServer } from '../connection/connect.ts';
import { follow } from '../connection/follow.ts';
import { printOutcome } from '../render/outcome.ts';
import { secondsSince, styled } from '../render/text.ts';

/** The deployments of one `dev`. Each prints only the warnings and outputs that have changed. */
export class Session {
  private last?: { request: DeployRequest; outcome: Outcome; succeeded: boolean };
  private stack?: Pick<DeployRequest, 'name' | 'region'>;
  private givenSupplied = false;

  constructor(private readonly flags: { given?: string; json?: boolean }) {}

  async deploy(request: DeployRequest, { fresh, signal }: { fresh: boolean; signal: AbortSignal }): Promise<void> {
    const { last } = this;
    if (!fresh && last?.succeeded && isDeepStrictEqual(request, last.request)) {
      return console.error('It is as it was last deployed.');
    }
    const start = performance.now();
    const isFirst = this.stack === undefined;
    this.stack = request;
    this.last = undefined;
    const client = await connect();
    if (this.flags.given !== undefined && !this.givenSupplied) {
      await (await import('../connection/given.ts')).supplyGivenFile(client, this.flags.given, request);
      this.givenSupplied = true;
    }
    signal.throwIfAborted();
    const stream = await client.send('POST', 'dev', {}, { ...request, fresh } satisfies DevRequest);
    // A table shows only the step under way, and those of a rerun pass too quickly to read.
    const style = isFirst ? {} : { live: false };
    const { outcome, succeeded } = await follow(client, request.name, addAbortSignal(signal, stream), style);
    this.last = { request, outcome, succeeded };

    const warnings = outcome.warnings.filter((warning) => !last?.outcome.warnings.includes(warning));
    const repeatsOutputs = this.flags.json || isDeepStrictEqual(outcome.outputs, last?.outcome.outputs);
    printOutcome({ ...outcome, warnings, advice: undefined, outputs: repeatsOutputs ? {} : outcome.outputs }, {});
    if (this.flags.json) console.log(JSON.stringify(outcome));
    if (succeeded) console.error(styled('green', `Ready in ${secondsSince(start)}${request.warm ? ' (warm)' : ''}.`));
    else console.error(`\n${styled('red', 'Failed.')} ${adviceOn(outcome)}`);
  }

  /** Says what stays behind. */
  async end(): Promise<void> {
    const stacks = await (await runningServer())?.get<StackListing[]>('stacks');
    const left = stacks?.find(({ name, region }) => name === this.stack?.name && region === this.stack.region);
    console.error('\nStopped watching.');
    if (!left) return;
    const { name, status, instances } = left;
    const running = instances.filter(({ state, image }) => image && state === 'running');
    console.error(`${name} stays, in ${status}${isBusy(status) ? ', and carries on' : ''}.`);
    for (const { resource, id } of running) console.error(`  ${name}/${resource} (${id}) is still running.`);
    console.error(`Remove it with \`stackyard down ${name}\`.`);
  }
}

function adviceOn({ stack, diagnosis }: Outcome): string {
  const inGuest = diagnosis.find(({ instanceId }) => instanceId);
  const look = inGuest ? `The guest stays for \`stackyard shell ${stack}/${inGuest.resource}\`. ` : '';
  return `${look}Save a fix to go on.`;
}
