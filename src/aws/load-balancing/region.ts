import { randomBytes } from 'node:crypto';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import type { Store } from '../../store/store.ts';
import { Acm } from '../acm/acm.ts';
import type { Entity, NetworkInterface } from '../ec2/model.ts';
import type { Region } from '../ec2/region.ts';
import { Table } from '../ec2/table.ts';
import type { Balancer, ClassicBalancer, Listener, Registration, Rule, TargetGroup } from './model.ts';

/** A table by ARN, which refuses in Elastic Load Balancing's words. */
class ArnTable<T extends Entity> extends Table<T> {
  override get(id: string): T {
    const document = this.find(id);
    if (document) return document;
    const { prefix, code, noun } = this.kind;
    if (!new RegExp(`^arn:[\\w-]+:elasticloadbalancing:[\\w-]+:\\d+:${prefix}/`).test(id)) {
      throw validationError(`'${id}' is not a valid ${noun} ARN`);
    }
    throw new ApiError(`${code}NotFound`, `One or more ${noun}s not found`, { explanation: `There is no ${id}.` });
  }
}

/** All that Elastic Load Balancing holds in one region. Each function that acts on it checks first, then writes. */
export class BalancingRegion {
  readonly balancers: Table<Balancer>;
  readonly targetGroups: Table<TargetGroup>;
  readonly listeners: Table<Listener>;
  readonly rules: Table<Rule>;
  readonly registrations: Table<Registration>;
  readonly acm: Acm;

  constructor(
    readonly ec2: Region,
    store: Store,
  ) {
    const open = <T extends Entity>(type: string, code: string, noun: string): Table<T> =>
      new ArnTable({ type, prefix: type, code, noun }, store.collection<T>(`elb.${type}`), ec2.name, ec2.onChange);
    this.acm = new Acm(store);
    this.balancers = open('loadbalancer', 'LoadBalancer', 'load balancer');
    this.targetGroups = open('targetgroup', 'TargetGroup', 'target group');
    this.listeners = open('listener', 'Listener', 'listener');
    this.rules = open('listener-rule', 'Rule', 'rule');
    this.registrations = open('registration', 'Target', 'target');
  }

  arn(resource: string): string {
    return arn({ service: 'elasticloadbalancing', region: this.ec2.name, account: this.ec2.account.id, resource });
  }

  classicArn(name: string): string {
    return this.arn(`loadbalancer/${name}`);
  }

  classic(name: string): ClassicBalancer {
    const balancer = this.balancers.find(this.classicArn(name));
    if (balancer && isClassic(balancer)) return balancer;
    throw new ApiError('LoadBalancerNotFound', `There is no ACTIVE Load Balancer named '${name}'`);
  }

  /** Returns an application or network balancer, and refuses a classic one. */
  balancerV2(id: string): Balancer {
    const balancer = this.balancers.get(id);
    if (isClassic(balancer)) throw validationError(`'${id}' is not a valid load balancer ARN`);
    return balancer;
  }

  pool(id: string): TargetGroup | ClassicBalancer {
    const balancer = this.balancers.find(id);
    return balancer && isClassic(balancer) ? balancer : this.targetGroups.get(id);
  }

  nodesOf(balancerId: string): NetworkInterface[] {
    return this.ec2.interfaces.list().filter(({ balancer }) => balancer?.id === balancerId);
  }

  zoneOf(node: NetworkInterface): string {
    return this.ec2.subnets.get(node.subnetId).zone;
  }

  groupIdsOf(balancerId: string): string[] {
    return this.nodesOf(balancerId)[0]?.securityGroupIds ?? [];
  }

  listenersOf(balancerId: string): Listener[] {
    return this.listeners.list().filter((listener) => listener.balancerId === balancerId);
  }

  /** Returns a listener's rules in the order in which they are tried. */
  rulesOf(listenerId: string): Rule[] {
    const rules = this.rules.list().filter((rule) => rule.listenerId === listenerId);
    return rules.sort((left, right) => left.priority - right.priority);
  }

  /** Returns a pool's registrations, except those of terminated instances. */
  registrationsOf(poolId: string): Registration[] {
    return this.registrations.list().filter((each) => each.poolId === poolId && !this.isGone(each));
  }

  isGone({ targetId }: Registration): boolean {
    return targetId.startsWith('i-') && (this.ec2.instances.find(targetId)?.state ?? 'terminated') === 'terminated';
  }
}

export function isClassic(balancer: Balancer): balancer is ClassicBalancer {
  return balancer.classic !== undefined;
}

/** Generates the last part of a new ARN. */
export function newSuffix(): string {
  return randomBytes(8).toString('hex');
}

/** Returns what follows the account in an ARN: `loadbalancer/app/web/50dc6c495c0c9188`. */
export function resourceOf(id: string): string {
  return id.slice(id.lastIndexOf(':') + 1);
}
