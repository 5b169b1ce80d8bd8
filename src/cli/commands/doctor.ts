import { addAbortListener } from 'node:events';
import { Home } from '../../lib/home.ts';
import { messageOf } from '../../lib/host-error.ts';
import { installedPath } from '../../lib/installed-path.ts';
import { probeSignIn } from '../../lib/proxy/client.ts';
import { Proxies } from '../../lib/proxy/settings.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { Outcome, ServerStatus, Virtualization } from '../../protocol/control/control.ts';
import type { Client } from '../connection/client.ts';
import { findServer } from '../connection/connect.ts';
import { follow } from '../connection/follow.ts';
import { withRemembered } from '../connection/remembered-options.ts';
import { serverOptions } from '../connection/server-options.ts';
import { readDeployRequest } from '../input/deploy-request.ts';
import { removeAbandonedServers, startThrowawayServer, stopOnSignals } from '../testing/throwaway-server.ts';

const PROBE = 'stackyard-doctor';
/** A host that is emulated, or busy, takes far longer than the usual milliseconds. */
const PAGE_TIMEOUT_MS = 60_000;

function report(verdict: 'ok' | 'note' | 'FAIL', text: string): void {
  console.log(`${verdict.padEnd(5)} ${text}`);
  if (verdict === 'FAIL') process.exitCode = 1;
}

/** Boots a probe guest under a server of its own, so that the user's stacks are not touched. */
export async function doctor(): Promise<void> {
  const usual = new Home();
  const running = await findServer(usual);
  report('ok', `Node.js ${process.versions.node}`);
  report('ok', `Home ${usual.folder}, ${running ? `served at ${running.server.endpoint}` : 'no server running'}`);

  // The probe asks nothing of the internet, so it is given no way there.
  const options = withRemembered(usual, serverOptions({}, running?.server.options));
  const egress = options.egress === 'none' ? 'none' : 'packages';
  if (egress !== 'none') await checkProxy(await running?.get<ServerStatus>('status'));
  if (process.exitCode) return;
  const stop = stopOnSignals();
  await removeAbandonedServers();
  const throwaway = await startThrowawayServer({ egress, mirrors: [], images: [], boot: true }).catch(
    (error: unknown) => report('FAIL', messageOf(error)),
  );
  if (!throwaway) return;
  try {
    const { engine, advice = [] } = await throwaway.client.get<ServerStatus>('status');
    report('ok', `Container runtime: ${engine}`);
    for (const each of advice) report('note', each);
    await probe(throwaway.client, stop);
    if (process.exitCode) return;
    const { emulated, text } = await throwaway.client.get<Virtualization>('virtualization');
    report(emulated ? 'note' : 'ok', text);
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    await throwaway.close([]);
  }
}

async function checkProxy(server: ServerStatus | undefined): Promise<void> {
  try {
    const proxies = Proxies.from(process.env);
    report('ok', `HTTP proxy: ${proxies?.describe() ?? 'none'}`);
    if (server && server.proxy !== proxies?.describe())
      report(
        'note',
        `The running server's proxy is ${server.proxy ?? 'none'}. It takes this shell's after \`stackyard stop\`.`,
      );
    const problem = proxies && ((await probeSignIn(proxies.https)) ?? (await probeSignIn(proxies.http)));
    if (problem) throw problem;
  } catch (error) {
    report('FAIL', messageOf(error));
  }
}

/** Closing the throwaway server removes the probe, however this ends. */
async function probe(client: Client, stop: AbortSignal): Promise<void> {
  const flags = { name: PROBE, region: DEFAULT_REGION, keep: true };
  const request = await readDeployRequest(installedPath('examples/probe.yaml'), flags);
  const updates = await client.send('POST', 'deploy', {}, request);
  addAbortListener(stop, () => updates.destroy(stop.reason as Error));
  const { outcome, succeeded } = await follow(client, PROBE, updates);
  for (const { message, output } of outcome.diagnosis)
    report('FAIL', `The probe guest: ${[message, output].filter(Boolean).join('\n')}`);
  if (!succeeded) return;
  report('ok', 'A guest boots, runs its user data and signals');
  await openPage(outcome);
}

async function openPage({ urls, outputs }: Outcome): Promise<void> {
  try {
    const response = await fetch(urls.URL ?? '', { signal: AbortSignal.timeout(PAGE_TIMEOUT_MS) });
    if ((await response.text()).trim() !== outputs.Page) throw new Error('another program answered');
  } catch (error) {
    return report(
      'FAIL',
      `The probe's page at ${urls.URL ?? outputs.URL} does not open: ${messageOf(error)}. Check for a firewall on loopback.`,
    );
  }
  if (urls.URL === outputs.URL) report('ok', 'Its public address answers on port 80');
  else
    report('note', 'Port 80 of public addresses is not ours to bind here, so `up` prints forwarded URLs. They work.');
}
