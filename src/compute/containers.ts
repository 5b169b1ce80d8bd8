import type { Container, ContainerInspectInfo } from 'dockerode';
import type { GuestKind } from '../lib/guest-kinds.ts';
import type { ContainerRuntime } from './docker/connect.ts';
import { discard, unlessAbsent } from './docker/not-found.ts';

const SERVER_LABEL = 'stackyard.server';
const VPC_LABEL = 'stackyard.vpc';
const INSTANCE_LABEL = 'stackyard.instance';
const KIND_LABEL = 'stackyard.kind';

/** What a container is for: a guest if it has an instance id, else its VPC's router. */
export interface Role {
  vpcId: string;
  instanceId?: string;
  kind?: GuestKind;
}

/** Says what a guest's container holds, by its labels. */
export function kindOf(labels: Record<string, string>): GuestKind {
  return labels[KIND_LABEL] === 'vm' ? 'vm' : 'container';
}

/** One server's containers. Labels say whose they are, and names find them without a search. */
export class Containers {
  constructor(
    readonly runtime: ContainerRuntime,
    private readonly serverId: string,
    readonly log: (message: string) => void = () => {},
  ) {}

  /** Names the container of an instance, or of a VPC's router. */
  nameOf(id: string): string {
    return `stackyard-${this.serverId}-${id}`;
  }

  /** Reverses `nameOf`, and gives undefined for a container that is not this server's. */
  idOf(name: string): string | undefined {
    const prefix = this.nameOf('');
    return name.startsWith(prefix) ? name.slice(prefix.length) : undefined;
  }

  /** With this label alone, a container has no role in a VPC and is not listed. */
  ownerLabel(): Record<string, string> {
    return { [SERVER_LABEL]: this.serverId };
  }

  labelsOf({ vpcId, instanceId, kind }: Role): Record<string, string> {
    const guest = { ...(instanceId && { [INSTANCE_LABEL]: instanceId }), ...(kind === 'vm' && { [KIND_LABEL]: kind }) };
    return { ...this.ownerLabel(), [VPC_LABEL]: vpcId, ...guest };
  }

  get(id: string): Container {
    return this.runtime.docker.getContainer(this.nameOf(id));
  }

  inspect(id: string): Promise<ContainerInspectInfo | undefined> {
    return unlessAbsent(this.get(id).inspect());
  }

  async list(): Promise<(Role & { running: boolean })[]> {
    const filters = { label: [`${SERVER_LABEL}=${this.serverId}`, VPC_LABEL] };
    return (await this.runtime.docker.listContainers({ all: true, filters })).map(({ Labels, State }) => ({
      vpcId: Labels[VPC_LABEL] ?? '',
      instanceId: Labels[INSTANCE_LABEL],
      kind: kindOf(Labels),
      running: State === 'running',
    }));
  }

  async remove(id: string): Promise<void> {
    if (await discard(this.get(id))) this.log(`Removed the container ${this.nameOf(id)}`);
  }
}
