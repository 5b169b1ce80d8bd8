import type { Given, GivenInSubnets, GivenRequest, GivenTargetGroup } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens, requireSame, type Undo } from '../common/given.ts';
import { defaultVpc } from '../ec2/vpcs.ts';
import type { Services } from '../services.ts';
import { createBalancer, deleteBalancer } from './balancers.ts';
import { createClassic } from './classic.ts';
import { classicListener, defaultSettings } from './classic-settings.ts';
import { deleteListener, putListener } from './listeners.ts';
import type { BalancingRegion } from './region.ts';
import { createTargetGroup } from './target-groups.ts';

/** Prepares the given target groups, load balancers and listeners. */
export function prepareGivens({ region: name, given }: GivenRequest, { loadBalancing }: Services): PreparedGivens {
  return {
    make(undo) {
      const region = loadBalancing.region(name);
      eachGiven(given.targetGroups, (group) => supplyTargetGroup(region, group, undo));
      eachGiven(given.loadBalancers, (balancer) => supplyBalancer(region, balancer, undo));
      eachGiven(given.listeners, (listener) => supplyListener(region, listener, undo));
      eachGiven(given.classicLoadBalancers, (balancer) => supplyClassic(region, balancer, undo));
    },
  };
}

/** The parts of an ARN that `pattern` captures. */
function partsOf(region: BalancingRegion, id: string, pattern: string, example: string): string[] {
  const match = new RegExp(`^arn:[\\w-]+:elasticloadbalancing:${region.ec2.name}:\\d{12}:${pattern}$`).exec(id);
  if (match) return match.slice(1);
  throw new Error(`It is not an ARN of this region, such as ${region.arn(example)}.`);
}

function supplyTargetGroup(region: BalancingRegion, given: GivenTargetGroup, undo: Undo): void {
  const { name: id, vpc: VpcId = defaultVpc(region.ec2).id, port: Port, protocol: Protocol } = given;
  const [name = ''] = partsOf(region, id, 'targetgroup/([^/]+)/\\w+', 'targetgroup/web/0a1b2c3d4e5f6a7b');
  const existing = region.targetGroups.find(id);
  if (existing) {
    return requireSame('elbv2 delete-target-group', {
      'the VPC': [existing.vpcId ?? 'none', VpcId],
      'traffic on': [`${existing.protocol} ${existing.port}`, `${Protocol} ${Port}`],
    });
  }
  createTargetGroup(region, name, { VpcId, Port, Protocol }, id);
  undo.push(() => region.targetGroups.delete(id));
}

function supplyBalancer(region: BalancingRegion, { name: id, subnets }: GivenInSubnets, undo: Undo): void {
  const example = 'loadbalancer/app/web/0a1b2c3d4e5f6a7b';
  const [kind, name = ''] = partsOf(region, id, 'loadbalancer/(app|net)/([^/]+)/\\w+', example);
  if (region.balancers.find(id)) return;
  createBalancer(region, name, { Type: kind === 'app' ? 'application' : 'network', Subnets: subnets }, id);
  undo.push(() => deleteBalancer(region, id));
}

function supplyClassic(region: BalancingRegion, { name, subnets }: GivenInSubnets, undo: Undo): void {
  if (region.balancers.find(region.classicArn(name))) return;
  const listener = classicListener({ Protocol: 'HTTP', LoadBalancerPort: 80, InstancePort: 80 });
  const { id } = createClassic(region, name, { Subnets: subnets }, defaultSettings([listener]));
  undo.push(() => deleteBalancer(region, id));
}

/** A given listener speaks HTTP, and answers 404 to what no rule takes. */
function supplyListener(region: BalancingRegion, { name: id, port }: Given['listeners'][number], undo: Undo): void {
  partsOf(region, id, 'listener/app/[^/]+/\\w+/\\w+', 'listener/app/web/0a1b2c3d4e5f6a7b/0a1b2c3d4e5f6a7b');
  const existing = region.listeners.find(id);
  if (existing) return requireSame('elbv2 delete-listener', { 'the port': [`${existing.port}`, `${port}`] });
  const made = putListener(region, {
    LoadBalancerArn: id.replace(':listener/', ':loadbalancer/').replace(/\/\w+$/, ''),
    Protocol: 'HTTP',
    Port: port,
    DefaultActions: [{ Type: 'fixed-response', FixedResponseConfig: { StatusCode: '404' } }],
  });
  region.listeners.delete(made.id);
  region.listeners.put({ ...made, id });
  undo.push(() => deleteListener(region, id));
}
