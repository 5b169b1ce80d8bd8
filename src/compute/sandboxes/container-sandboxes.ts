import type { Duplex } from 'node:stream';
import type { Container, HostConfig } from 'dockerode';
import { messageOf } from '../../lib/host-error.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { Containers } from '../containers.ts';
import { hasCgroups, memoryLimit } from '../docker/memory-limit.ts';
import type { CertificateAuthority } from '../networks/certificate-authority.ts';
import type { ContainerNetworks } from '../networks/container-networks.ts';
import { AgentConnection } from './agent-connection.ts';
import { SANDBOX_PREFIX, type Sandbox, type SandboxSpec } from './sandboxes.ts';

/** The network of the functions that have no VPC. It has a router for as long as one of them has a sandbox. */
const OUTSIDE = 'functions';
const OUTSIDE_CIDR = '10.255.255.0/24';
const FIRST_HOST = 4;
/** The agent counts towards the container's memory, where Lambda's own programs do not. */
const AGENT_BYTES = 64 * 2 ** 20;
const MAX_PROCESSES = 1024;

/** Whether a container's id is that of a sandbox, or of the router that serves only sandboxes. */
export function holdsNothing(id: string): boolean {
  return id === OUTSIDE || id.startsWith(SANDBOX_PREFIX);
}

/** Functions' containers. Their labels are all the record that they need, since none is ever taken up again. */
export class ContainerSandboxes {
  /** The last byte of each address in the outside network, by sandbox. */
  readonly #hosts = new Map<string, number>();
  readonly #stops = new Set<() => Promise<void>>();
  #cleared: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(
    private readonly containers: Containers,
    private readonly networks: ContainerNetworks,
    private readonly authority: CertificateAuthority,
  ) {}

  removeLeftovers(ids: string[]): void {
    this.#cleared = Promise.all(ids.map((id) => this.#logFailure(id, this.containers.remove(id))));
  }

  async start(spec: SandboxSpec): Promise<Sandbox> {
    await this.#cleared;
    if (this.#closed) throw new Error('The server is stopping.');
    const { id } = spec;
    const vpcId = spec.vpc?.id ?? OUTSIDE;
    const planned = spec.vpc?.planned ?? this.#joinOutside(spec);
    const running = this.#run(spec, vpcId);
    const settled = Promise.allSettled([running, planned]);
    const remove = async (): Promise<void> => {
      const [run] = await settled;
      this.networks.of(vpcId).forgetBoot(id);
      const isLast = this.#hosts.delete(id) && this.#hosts.size === 0;
      await this.#logFailure(id, Promise.all([isLast && this.networks.remove(OUTSIDE), this.containers.remove(id)]));
      if (run.status === 'fulfilled') run.value.agent.close('it was stopped');
      this.#stops.delete(stop);
    };
    let removal: Promise<void> | undefined;
    const stop = (): Promise<void> => (removal ??= remove());
    this.#stops.add(stop);
    try {
      const { agent, pid, startedAt } = await running;
      const link = (): Promise<void> => this.networks.of(vpcId).link({ instanceId: id, pid, startedAt });
      // A router that is still starting makes the link with its first configuration. Only the later call is sure to.
      await Promise.all([link(), planned.then(link), this.#sendCode(agent, spec)]);
      return {
        invoke: (event, listener) => agent.invoke(event, listener),
        get hasEnded() {
          return agent.hasEnded;
        },
        stop,
      };
    } catch (error) {
      await stop();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#cleared, ...[...this.#stops].map((stop) => stop())]);
  }

  #joinOutside({ id, progress }: SandboxSpec): Promise<void> {
    const taken = new Set(this.#hosts.values());
    let host = FIRST_HOST;
    while (taken.has(host)) host++;
    this.#hosts.set(id, host);
    return this.networks.of(OUTSIDE).apply(outsidePlan(this.#hosts), progress);
  }

  async #run(spec: SandboxSpec, vpcId: string): Promise<{ agent: AgentConnection; pid: number; startedAt: string }> {
    const container = await this.#create(spec, vpcId);
    const streams = { stream: true, hijack: true, stdin: true, stdout: true, stderr: true };
    const agent = new AgentConnection((await container.attach(streams)) as Duplex);
    try {
      await container.start();
      const { Pid, StartedAt } = (await container.inspect()).State;
      return { agent, pid: Pid, startedAt: StartedAt };
    } catch (error) {
      agent.close(messageOf(error));
      throw error;
    }
  }

  #create({ id, image, memoryBytes }: SandboxSpec, vpcId: string): Promise<Container> {
    const { runtime } = this.containers;
    const limits: HostConfig = hasCgroups(runtime)
      ? { ...memoryLimit(runtime, memoryBytes + AGENT_BYTES), PidsLimit: MAX_PROCESSES }
      : {};
    return runtime.docker.createContainer({
      name: this.containers.nameOf(id),
      Labels: this.containers.labelsOf({ vpcId, instanceId: id }),
      Image: image.reference,
      User: '0:0',
      Entrypoint: ['/opt/stackyard/bin/node', '--max-semi-space-size=1', '/opt/stackyard/sandbox.cjs'],
      OpenStdin: true,
      StdinOnce: true,
      HostConfig: {
        ...limits,
        NetworkMode: 'none',
        CapDrop: ['ALL'],
        CapAdd: ['SETUID', 'SETGID', 'KILL'],
        SecurityOpt: ['no-new-privileges'],
        // The agent's output holds results and unmasked logs.
        LogConfig: { Type: 'none', Config: {} },
      },
    });
  }

  async #sendCode(agent: AgentConnection, { archives, files, environment, maxFileBytes }: SandboxSpec): Promise<void> {
    for (const { folder, open } of archives) {
      for await (const chunk of open() as AsyncIterable<Buffer>) {
        await agent.send({ kind: 'bytes', data: chunk.toString('base64') });
      }
      await agent.send({ kind: 'unzip', folder });
    }
    for (const [path, text] of Object.entries(files)) await agent.send({ kind: 'file', path, text });
    const caCertificate = await this.authority.certificate();
    await agent.send({ kind: 'configure', environment, caCertificate, maxFileBytes });
  }

  async #logFailure(id: string, removal: Promise<unknown>): Promise<void> {
    await removal.catch((error: unknown) => this.containers.log(`Could not remove ${id}: ${messageOf(error)}`));
  }
}

/** Each sandbox may call out, as far as the egress mode allows, and none may be called. */
function outsidePlan(hosts: Map<string, number>): NetworkPlan {
  const routes = [{ destination: '0.0.0.0/0', target: { kind: 'local' } as const }];
  const everything = { protocol: -1, from: -1, to: -1, peer: { cidr: '0.0.0.0/0' } };
  return {
    vpcId: OUTSIDE,
    region: DEFAULT_REGION,
    cidr: OUTSIDE_CIDR,
    domain: 'lambda.internal',
    subnets: [{ id: OUTSIDE, cidr: OUTSIDE_CIDR, routeTableId: OUTSIDE, routes }],
    securityGroups: [{ id: OUTSIDE, ingress: [], egress: [everything] }],
    endpoints: [],
    zones: [],
    guests: [...hosts].map(([instanceId, host]) => ({
      instanceId,
      address: OUTSIDE_CIDR.replace('0/24', String(host)),
      mac: `02:00:0a:ff:ff:${host.toString(16).padStart(2, '0')}`,
      subnetCidr: OUTSIDE_CIDR,
      dnsNames: [],
      securityGroupIds: [OUTSIDE],
      imds: { enabled: false, tokensRequired: false, entries: {} },
    })),
  };
}
