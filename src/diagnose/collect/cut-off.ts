import { setTimeout as sleep } from 'node:timers/promises';
import type { Instance } from '../../aws/ec2/ec2.ts';
import type { Compute } from '../../compute/compute.ts';
import { urlSuffixOf } from '../../lib/regions.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import { isInForce } from '../causes/drops.ts';
import { bootstrapOf, isAwaited, owesSignal } from './awaited-signals.ts';
import { outputOfScript } from './guest-snapshot.ts';
import type { Sources } from './sources.ts';

// This file probes whether a guest's network leaves it no way to send its signal, so that `up` need not wait for it.

/** Most guests that have a way out have signalled by the first look, and are spared it. */
const PAUSE_MS = { first: 4000, most: 30_000 };
const USES_PROXY = /https?[-_]proxy|--proxy|curl.* -x/i;
/** Prints the host's address if a connection to it hangs. On a busy machine the time can end before it is begun. */
const PROBE = `address=$(getent ahostsv4 "$0" | head -n 1 | cut -d' ' -f1)
begun=$(timeout 2 bash -c "echo $address; : </dev/tcp/$address/443"); [ $? = 124 ] && echo $begun`;

/**
 * Whether a guest turns out to have no way to send the signal that it owes: a connection from it to where the signal
 * goes is dropped, and nothing is left that could change that. Resolves once that is known either way.
 */
export async function provesCutOff(sources: Sources, { id }: Instance, abort: AbortSignal): Promise<boolean> {
  const { compute, services } = sources;
  for (let pause = PAUSE_MS.first; compute; pause = Math.min(pause * 1.2, PAUSE_MS.most)) {
    await sleep(pause, undefined, { signal: abort });
    const instance = services.ec2.instances.find(id);
    const hosts = instance?.state === 'running' && owesSignal(sources, instance) ? hostsOfUse(sources, instance) : [];
    if (!instance || hosts.length === 0) return false;
    const wasSettled = await isSettled(sources, compute, instance);
    const silent = await Promise.all(
      hosts.map(async (host) =>
        (await outputOfScript(compute, id, PROBE, { args: [host], timeoutMs: PAUSE_MS.most })).trim(),
      ),
    );
    // A busy machine can make a connection slow, so the router must have seen what became of it.
    const drops = (await currentDrops(compute, instance.vpcId)).filter(
      ({ from, port }) => from === instance.privateAddress && port === 443,
    );
    if (!silent.every((address) => drops.some(({ to }) => to === address))) return false;
    if (wasSettled && (await isSettled(sources, compute, instance))) return owesSignal(sources, instance);
  }
  return false;
}

/** Whether a drop shows that its sender has no way out. One closed port does not, unless AWS's endpoints use it. */
function showsNoWayOut({ by, port }: Drop): boolean {
  if (by === 'private-address') return false;
  return port === 443 || by === 'route' || by === 'dead-end' || by === 'public-address';
}

async function currentDrops(compute: Compute, vpcId: string): Promise<Drop[]> {
  return (await compute.networks.drops(vpcId)).filter((drop) => isInForce(drop));
}

/** The hosts where a guest may send its signal or ask for a way out, or none if that cannot be told. */
function hostsOfUse(sources: Sources, instance: Instance): string[] {
  const bootstrap = bootstrapOf(sources, instance);
  const { text } = bootstrap;
  const hostOf = (service: string): string => `${service}.${instance.region}.${urlSuffixOf(instance.region)}`;
  const forSignals = [
    ...(bootstrap.signalledResources().size > 0 ? [hostOf('cloudformation')] : []),
    ...bootstrap.signalledHandles().flatMap((url) => URL.parse(url)?.hostname ?? []),
  ];
  if (forSignals.length === 0 || USES_PROXY.test(text)) return [];
  const ofEndpoints = text.match(/\bvpce-[\w.-]+\.vpce\.[\w.]+/g) ?? [];
  return [...new Set([...forSignals, ...ofEndpoints, ...(instance.instanceProfileArn ? [hostOf('ec2')] : [])])];
}

/** Whether no resource is being changed, and no other guest is at work that may yet open a way. */
async function isSettled(
  sources: Sources,
  compute: Compute,
  { id, stackId = '', region, vpcId }: Instance,
): Promise<boolean> {
  const { engine, services } = sources;
  await services.ec2.refreshNetworks();
  const isChanging = [...engine.resources.byLogicalId(stackId).values()].some(
    ({ type, status }) =>
      type.startsWith('AWS::EC2::') && type !== 'AWS::EC2::Instance' && status.endsWith('_IN_PROGRESS'),
  );
  const stuck = new Set((await currentDrops(compute, vpcId)).filter(showsNoWayOut).map(({ from }) => from));
  const mayHelp = (other: Instance): boolean =>
    other.state === 'pending' ||
    (other.state === 'running' && !stuck.has(other.privateAddress) && mayOpenAWay(sources, other));
  return (
    !isChanging &&
    !services.ec2
      .region(region)
      .instances.inVpc(vpcId)
      .some((other) => other.id !== id && mayHelp(other))
  );
}

/** A guest may open a way by becoming a NAT, by calling EC2, or by sending a signal that a route waits for. */
function mayOpenAWay(sources: Sources, instance: Instance): boolean {
  const finished = sources.services.guestReports
    .since(instance.id, instance.launchedAt)
    .some(({ event }) => event.kind === 'cloud-init' && event.state === 'finished');
  return (
    !finished &&
    (!instance.sourceDestCheck || instance.instanceProfileArn !== undefined || isAwaited(sources, instance))
  );
}
