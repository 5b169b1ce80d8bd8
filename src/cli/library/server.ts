import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { Outcome } from '../../protocol/control/control.ts';
import type { Client, Connection } from '../connection/client.ts';
import { readEnding } from '../connection/follow.ts';
import { Forwarding } from '../connection/forwarding.ts';
import { supplyGivenFile } from '../connection/given.ts';
import { readDeployRequest } from '../input/deploy-request.ts';
import { LineProgress } from '../render/line-progress.ts';
import { notAllowed, unknownLeniency } from '../testing/leniencies.ts';
import { throwawayName } from '../testing/throwaway-name.ts';
import { DeploymentError } from './deployment-error.ts';
import type { ClientConfig, DeployOptions, Server, Stack } from './index.d.cts';
import type { Keeper } from './keeper.ts';
import { stackExists, stackOf } from './stack.ts';

// This file implements the library's `Server`.

export function serverOf(client: Client, keeper: Keeper): Server {
  const forwarding = new Forwarding(client);
  let stopped: Promise<void> | undefined;

  async function deploy(template: string, options: DeployOptions = {}): Promise<Stack> {
    if (stopped) throw new Error('The server has been stopped.');
    const [unknown] = options.allow?.flatMap((name) => unknownLeniency(name) ?? []) ?? [];
    if (unknown) throw new Error(unknown);
    const { region = DEFAULT_REGION, keep, strict, guests, given, onProgress } = options;
    const read = await readDeployRequest(template, { name: options.name, region, keep, strict, guests });
    const place = { name: options.name ?? throwawayName(read.name), region };
    const request = { ...read, ...place, parameters: asText(options.parameters) };
    if (client.isShared && !(await stackExists(client, place))) await keeper.deleteAtEnd(place);
    if (given !== undefined) await supplyGivenFile(client, given, request);

    const progress = onProgress && new LineProgress(place.name, onProgress);
    const stream = await client.send('POST', 'deploy', {}, request);
    const ending = await readEnding(client, stream, (update) => progress?.show(update));
    const outcome: Outcome = { ...ending.outcome, ...ending.unmasked };
    if (client.isShared) outcome.urls = await forwarding.urlsOf(place, outcome.urls);
    const stack = stackOf(client, region, outcome);
    const leniencies = options.allowLeniency ? [] : notAllowed(ending.leniencies, options.allow);
    if (ending.succeeded && leniencies.length === 0) return stack;
    throw new DeploymentError({ ...ending, leniencies }, stack, options.allow);
  }

  return {
    clientConfig: clientConfigOf(client.server),
    deploy,
    stop: () => (stopped ??= forwarding.close().finally(() => keeper.release())),
  };
}

function asText(parameters: DeployOptions['parameters'] = {}): Record<string, string> {
  const set = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return Object.fromEntries(set.map(([key, value]) => [key, String(value)]));
}

function clientConfigOf({ endpoint, accessKeyId, secretAccessKey, authority }: Connection): ClientConfig {
  return {
    endpoint,
    region: DEFAULT_REGION,
    credentials: { accessKeyId, secretAccessKey },
    forcePathStyle: true,
    ...(authority && { requestHandler: { httpsAgent: { ca: authority } } }),
  };
}
