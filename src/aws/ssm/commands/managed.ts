import { urlSuffixOf } from '../../../lib/regions.ts';
import { factsOf, titleOf } from '../../../schemas/systems.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { slownessOf } from '../../ec2/guest-kind.ts';
import { systemOf } from '../../ec2/image-choice.ts';
import { logicalName } from '../../ec2/tags.ts';
import type { Services } from '../../services.ts';
import { agentScript, runInGuest } from './guest.ts';
import { denialTo, instanceArn, roleOf, sessionOfInstance } from './instance-role.ts';
import type { Unmanaged } from './model.ts';

// This file finds out whether an instance is managed: its agent runs, its role allows it, and it reaches the endpoints.

/** An agent needs `ssm` to register, and either of the others to be given commands. */
const NEEDED = {
  ssm: ['UpdateInstanceInformation'],
  ssmmessages: ['CreateControlChannel', 'OpenControlChannel'],
  ec2messages: ['GetMessages', 'AcknowledgeMessage', 'SendReply'],
};
type Endpoint = keyof typeof NEEDED;
const CHANNELS = ['ssmmessages', 'ec2messages'] as const;

const ATTACH = 'the managed policy AmazonSSMManagedInstanceCore';
const PROBE_MS = 30_000;
/** User data that is still running has this long to give its instance a role or a route. */
const MENDING_MS = 20_000;

export interface Platform {
  name: string;
  version: string;
}

/** `starting` is also the answer while a busy or rebooting guest does not tell. */
export type Standing =
  { state: 'managed'; platform: Platform } | { state: 'starting' } | ({ state: 'unmanaged' } & Unmanaged);

type Lack = Omit<Unmanaged, 'isSettled' | 'at'>;

export interface Connection {
  host: string;
  /** This is undefined if the name does not resolve. */
  address?: string;
  isOpen: boolean;
}

export function hostOf(service: string, region: string): string {
  return `${service}.${region}.${urlSuffixOf(region)}`;
}

/** When the instance's user data began, and whether it has ended. A record has none to wait for. */
export function progressOf({ guestReports }: Services, instance: Instance): { startedAt?: number; hasEnded: boolean } {
  if (!instance.image) return { startedAt: instance.launchedAt, hasEnded: true };
  const stages = guestReports
    .since(instance.id, instance.launchedAt)
    .flatMap(({ timestamp, event }) => (event.kind === 'cloud-init' ? { timestamp, ...event } : []));
  return { startedAt: stages[0]?.timestamp, hasEnded: stages.at(-1)?.state === 'finished' };
}

export async function standingOf(services: Services, instance: Instance): Promise<Standing> {
  const at = Date.now();
  const { startedAt, hasEnded } = progressOf(services, instance);
  if (instance.state !== 'running' || startedAt === undefined) return { state: 'starting' };
  const found = roleLack(services, instance) ?? (await (instance.image ? probe : assume)(services, instance));
  if ('state' in found) return found;
  const hadTime = hasEnded || (found.lacks !== 'agent' && at - startedAt > MENDING_MS * slownessOf(instance));
  const isSettled = hadTime && !(found.lacks === 'network' && isNatStarting(services, instance));
  return { state: 'unmanaged', ...found, isSettled, at };
}

function isNatStarting(services: Services, { id, region, vpcId }: Instance): boolean {
  return services.ec2
    .region(region)
    .instances.inVpc(vpcId)
    .filter((other) => other.id !== id && !other.sourceDestCheck && /^(pending|running)$/.test(other.state))
    .some((other) => !progressOf(services, other).hasEnded);
}

function deniedAction(
  services: Services,
  instance: Instance,
  service: Endpoint,
  endpointId?: string,
): string | undefined {
  const resource = service === 'ssm' ? instanceArn(services, instance.region, instance.id) : '*';
  return NEEDED[service]
    .map((name) => `${service}:${name}`)
    .find((action) => denialTo(services, instance, { action, resource }, endpointId));
}

function roleLack(services: Services, instance: Instance): Lack | undefined {
  const role = roleOf(services, instance);
  if (!role) return { lacks: 'role', message: `It has no role. Give it an instance profile whose role has ${ATTACH}.` };
  const lack = (message: string): Lack => ({ lacks: 'role', message, culpritId: role.name });
  if (!sessionOfInstance(services, instance)) return lack('Its role does not trust ec2.amazonaws.com.');
  const [first, second] = CHANNELS.map((service) => deniedAction(services, instance, service));
  const action = deniedAction(services, instance, 'ssm') ?? (second && first);
  return action ? lack(`Its role does not allow ${action}. Attach ${ATTACH}.`) : undefined;
}

/** Under `--no-boot` the image and the user data tell whether there is an agent, and the network is taken to work. */
function assume(_services: Services, instance: Instance): Standing | Lack {
  const system = systemOf(instance);
  const installs = Buffer.from(instance.userData ?? '', 'base64')
    .toString()
    .includes('ssm-agent');
  if (!factsOf(system).hasSsmAgent && !installs) return agentLack(instance, 'absent');
  return { state: 'managed', platform: { name: system ? titleOf(system) : 'Linux', version: system?.release ?? '' } };
}

function agentLack(instance: Instance, state: string): Lack {
  const system = systemOf(instance);
  const image = system && !factsOf(system).hasSsmAgent ? titleOf(system) : 'It';
  const message =
    state === 'absent'
      ? `${image} has no SSM agent. Install amazon-ssm-agent in the user data, or choose an image that has it.`
      : 'Its SSM agent is not running. Run `systemctl enable --now amazon-ssm-agent`.';
  return { lacks: 'agent', message };
}

/** Asks the guest about its agent, and has it connect to one host of each list. */
export async function askAgent(
  services: Services,
  instanceId: string,
  hosts: string[][],
): Promise<{ agent: string; platform: Platform; connections: Connection[] } | undefined> {
  const request = { script: agentScript('probe.sh'), args: hosts.map((each) => each.join()) };
  const answer = await runInGuest(services, instanceId, request, AbortSignal.timeout(PROBE_MS));
  if (answer?.code !== 0) return undefined;
  const [agent = '', name = '', version = '', ...rows] = answer.stdout.trimEnd().split('\n');
  const connections = rows.map((row): Connection => {
    const [host = '', address, outcome] = row.split(' ');
    return { host, address: address === '-' ? undefined : address, isOpen: outcome === 'open' };
  });
  return { agent, platform: { name, version }, connections };
}

async function probe(services: Services, instance: Instance): Promise<Standing | Lack> {
  const channels = CHANNELS.filter((service) => !deniedAction(services, instance, service));
  const needs: Endpoint[][] = [['ssm'], channels];
  const host = (service: string): string => hostOf(service, instance.region);
  const answer = await askAgent(
    services,
    instance.id,
    needs.map((each) => each.map(host)),
  );
  if (!answer) return { state: 'starting' };
  if (answer.agent !== 'running') return agentLack(instance, answer.agent);
  for (const alternatives of needs) {
    const tried = alternatives.flatMap((service) => {
      const connection = answer.connections.find((each) => each.host === host(service));
      return connection ? { service, ...connection } : [];
    });
    const open = tried.find(({ isOpen }) => isOpen);
    const lack = open ? endpointLack(services, instance, open) : await networkLack(services, instance, tried[0]);
    if (lack) return lack;
  }
  return { state: 'managed', platform: answer.platform };
}

function endpointLack(
  services: Services,
  instance: Instance,
  { service, address }: Connection & { service: Endpoint },
): Lack | undefined {
  const endpoint = services.ec2
    .region(instance.region)
    .endpoints.inVpc(instance.vpcId)
    .find(({ interfaces }) => interfaces.some(({ privateAddress }) => privateAddress === address));
  const action = endpoint && deniedAction(services, instance, service, endpoint.id);
  if (!action) return undefined;
  const message = `The policy of the VPC endpoint ${logicalName(endpoint)} does not allow ${action}.`;
  return { lacks: 'role', message, culpritId: endpoint.id };
}

async function networkLack(
  services: Services,
  instance: Instance,
  connection: Connection | undefined,
): Promise<Standing | Lack> {
  if (!connection) return { state: 'starting' };
  const { host, address } = connection;
  const { ec2 } = services;
  const all = (await ec2.dependencies.compute?.networks.drops(instance.vpcId).catch(() => [])) ?? [];
  const drops = all.filter(({ to, until }) => to === address && until === undefined);
  // A busy machine can make a connection slow, so the router must have seen what became of it.
  if (!drops.some(({ from }) => from === instance.privateAddress)) return { state: 'starting' };
  const message = `Its agent cannot reach ${host}. It needs a way out, or interface endpoints for ssm and ssmmessages with PrivateDnsEnabled.`;
  return { lacks: 'network', message, drops };
}
