import { aclEntryId, isRecordedTarget, routeId } from '../../aws/ec2/ids.ts';
import type { NamedDrop, SnapshotEvent } from '../../protocol/guest/reported-events.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { CauseName } from '../catalogue.ts';
import type { Obstacle } from '../facts.ts';

// This file explains the connections that a router dropped: which rule or route was in the way, and the cure.

type Namer = (physicalId: string) => string;
type Subject = 'instance' | 'function';
type Explanation = [cause: CauseName, message: string, culpritId?: string];

const WAYS_OUT = {
  instance: 'Add a route to a NAT gateway, or to an internet gateway with a public address, or a VPC endpoint.',
  function: 'Add a route to a NAT gateway, or a VPC endpoint. A response goes to S3.',
};
const ADDRESS_CURES = {
  instance: 'Give it an elastic address, or set MapPublicIpOnLaunch or AssociatePublicIpAddress.',
  function: 'A function never has one. Move it to a subnet that routes to a NAT gateway, or add a VPC endpoint.',
};

/** Explains the most telling of the drops that bear on a failure. */
export function droppedTraffic(
  snapshots: Pick<SnapshotEvent, 'drops' | 'names'>[],
  bears: (drop: NamedDrop) => boolean = () => true,
  subject: Subject = 'instance',
): Obstacle | undefined {
  const drops = snapshots.at(-1)?.drops.filter(bears) ?? [];
  const tcp = drops.filter(({ protocol }) => protocol === 'tcp');
  // That a NAT instance gave no answer may only follow from another drop.
  const latest = tcp.findLast(({ by }) => by !== 'forwarder') ?? tcp.at(-1) ?? drops.at(-1);
  if (!latest) return undefined;
  // Its first description is from before a rollback took the network apart.
  const isSame = (other: NamedDrop): boolean =>
    (['by', 'from', 'to', 'port', 'since'] as const).every((key) => other[key] === latest[key]);
  const drop = snapshots.flatMap((each) => each.drops).find(isSame) ?? latest;
  const names = Object.fromEntries(snapshots.flatMap((each) => Object.entries(each.names)));
  const [cause, message, culpritId] = explain(drop, (id) => names[id] ?? id, subject);
  const unused = drop.unusedEndpointId && names[drop.unusedEndpointId];
  const hint = unused ? ` Without PrivateDnsEnabled, the service's name does not lead to ${unused}.` : '';
  const culprit = culpritId === undefined ? undefined : { id: culpritId, name: names[culpritId] };
  return { cause, message: message + hint, culprit };
}

function explain(drop: NamedDrop, name: Namer, subject: Subject): Explanation {
  const { from, peer, onBehalfBy } = drop;
  const traffic = `${drop.protocol} port ${drop.port}`;
  const natId = ('natGatewayId' in drop && drop.natGatewayId) || onBehalfBy;
  const sender = natId ? `Its NAT, ${name(natId)},` : `The ${subject}`;
  const noWay = `${sender} has no way to ${peer} (${traffic})`;
  const groups = drop.groupIds.map(name).join(', ');
  switch (drop.by) {
    case 'ingress': {
      const receiver = drop.forwarderId ? `the NAT instance ${name(drop.forwarderId)}` : peer;
      const message = `A security group is in the way: ${receiver} admits nothing from ${from} to ${traffic}. Add an ingress rule to ${groups}.`;
      return ['security-group', message, drop.groupIds[0]];
    }
    case 'egress': {
      const message = `A security group is in the way: ${natId ? `its NAT, ${name(natId)},` : `the ${subject}`} may not connect to ${peer} on ${traffic}. Add an egress rule to ${groups}.`;
      return ['security-group', message, drop.groupIds[0]];
    }
    case 'route': {
      const isNamed = name(drop.routeTableId) !== drop.routeTableId;
      const cure = natId ? 'A NAT belongs in a subnet that routes to an internet gateway.' : WAYS_OUT[subject];
      const message = `${noWay}: ${name(drop.routeTableId)}, the route table of ${name(drop.subnetId)}, has no route to it. ${cure}`;
      return ['no-route', message, isNamed ? drop.routeTableId : drop.subnetId];
    }
    case 'dead-end': {
      const message = `${noWay}: the route for ${drop.destination} in ${name(drop.routeTableId)} leads to ${name(drop.targetId)}, ${deadEnd(drop)}.`;
      return [
        isRecordedTarget(drop.targetId) ? 'unsupported' : 'no-route',
        message,
        routeId(drop.routeTableId, drop.destination),
      ];
    }
    case 'public-address': {
      const cure = drop.natGatewayId ? 'Make it a public NAT gateway.' : ADDRESS_CURES[natId ? 'instance' : subject];
      const message = `${noWay}: its route leads to an internet gateway, and it has no public address. ${cure}`;
      return ['no-public-address', message, natId ?? drop.senderId];
    }
    case 'private-address': {
      const message = `${drop.to} is a private address outside the VPC (${traffic}). If it is a host of your own network, serve with --egress-allow ${drop.to}.`;
      return ['download-blocked', message];
    }
    case 'acl':
      return explainAcl(drop, traffic, name);
    case 'destination-check': {
      const message = `${noWay}: its route leads to ${name(drop.forwarderId)}, which is sent only its own traffic. Set SourceDestCheck to false there.`;
      return ['nat-instance', message, drop.forwarderId];
    }
    case 'forwarder': {
      const message = `${noWay}: its route leads to ${name(drop.forwarderId)}, which passed nothing back. A NAT instance needs net.ipv4.ip_forward=1 and a MASQUERADE rule for eth0.`;
      return ['nat-instance', message, drop.forwarderId];
    }
  }
}

function deadEnd({ targetId, natGatewayId }: Extract<NamedDrop, { by: 'dead-end' }>): string {
  if (isRecordedTarget(targetId))
    return "which carries nothing here. That is Stackyard's limit, and says nothing of what AWS would do";
  if (targetId.startsWith('rtb-')) return "the route table of its endpoint's subnet, which has no route onward";
  if (natGatewayId && !targetId.startsWith('igw-'))
    return 'and a NAT gateway belongs in a subnet that routes to an internet gateway';
  return 'which is stopped, detached or gone';
}

function explainAcl(drop: Extract<NamedDrop, { by: 'acl' }>, traffic: string, name: Namer): Explanation {
  const { aclId, subnetId, direction, rule, reply, peer } = drop;
  const way = direction === 'ingress' ? 'inbound' : 'outbound';
  const what = reply ? `the replies from ${peer} (${traffic})` : `traffic to ${peer} (${traffic})`;
  const acl = `${name(aclId)}, of ${name(subnetId)},`;
  const verdict = rule === undefined ? `${acl} has no ${way} rule that allows` : `${way} rule ${rule} of ${acl} denies`;
  const cure = reply ? ' An ACL is stateless: replies need a rule of their own, for ports 1024 to 65535.' : '';
  const culpritId = rule === undefined ? aclId : aclEntryId(aclId, direction, rule);
  return ['network-acl', `A network ACL is in the way: ${verdict} ${what}.${cure}`, culpritId];
}

/** Whether the connection was being dropped at that time, and by default whether it still is. */
export function isInForce({ since, until }: Drop, time = Infinity): boolean {
  return since <= time && (until === undefined || until > time);
}
