import type { Instance } from '../../aws/ec2/ec2.ts';
import type { Region } from '../../aws/ec2/region.ts';
import { logicalNameOf } from '../../aws/ec2/tags.ts';
import { GATEWAY_ADDRESSES, WEB_ADDRESS } from '../../lib/addresses.ts';
import type { NamedDrop, SnapshotEvent } from '../../protocol/guest/reported-events.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { Records } from './sources.ts';

const SERVICE_NAMES = new Map([
  [WEB_ADDRESS, "AWS's endpoints and the internet"],
  [GATEWAY_ADDRESSES.get('s3'), 'S3'],
  [GATEWAY_ADDRESSES.get('dynamodb'), 'DynamoDB'],
]);

/** An instance, or a function in a VPC. */
type Sender = Pick<
  Instance,
  'id' | 'region' | 'stackId' | 'vpcId' | 'privateAddress' | 'publicAddress' | 'securityGroupIds'
>;

/** The drops that bear on one guest, with the template's names for what they speak of. */
export function dropsOf(records: Records, instance: Sender, all: Drop[]): Pick<SnapshotEvent, 'drops' | 'names'> {
  const region = records.services.ec2.region(instance.region);
  const from = (sender: Sender): Drop[] =>
    all.filter((drop) => drop.from === sender.privateAddress || drop.from === sender.publicAddress);
  const nameOf = namer(records, instance, region);
  const drops = from(instance).flatMap((drop) => {
    const nat = drop.by === 'forwarder' ? region.instances.find(drop.forwarderId) : undefined;
    const onward = nat ? from(nat).filter(({ to, port }) => to === drop.to && port === drop.port) : [];
    return [
      described(region, instance, drop, nameOf),
      ...onward.map((each) => ({ ...described(region, nat ?? instance, each, nameOf), onBehalfBy: nat?.id })),
    ];
  });
  const ids = drops.flatMap((drop) =>
    Object.entries(drop).flatMap(([key, value]) => (/(Ids?|By)$/.test(key) ? (value as string) : [])),
  );
  return { drops, names: Object.fromEntries(ids.filter(Boolean).map((id) => [id, nameOf(id)])) };
}

/** A rollback may have deleted the thing, so its stack's events are asked before its tags. */
function namer({ engine }: Records, { stackId }: Sender, region: Region): (id: string) => string {
  const events = stackId ? engine.journal.since(stackId, 0) : [];
  const logicalIds = new Map(events.map(({ physicalId, logicalId }) => [physicalId, logicalId]));
  return (id) => logicalIds.get(id) ?? logicalNameOf(region, id);
}

function described(region: Region, sender: Sender, drop: Drop, nameOf: (id: string) => string): NamedDrop {
  const { forwarderId, endpointId, endpointGroupIds } = drop.by === 'ingress' ? drop : {};
  const endpoints = region.endpoints.inVpc(sender.vpcId);
  const receiver =
    endpoints.find(({ interfaces }) => interfaces.some((each) => each.privateAddress === drop.to)) ??
    region.instances.inVpc(sender.vpcId).findLast((each) => each.privateAddress === drop.to);
  const database = region.interfaces
    .inVpc(sender.vpcId)
    .find((each) => each.appliance && each.privateAddress === drop.to);
  const receiverId = endpointId ?? database?.appliance?.name ?? receiver?.id;
  const guarded =
    drop.by !== 'ingress' ? sender : forwarderId ? region.instances.find(forwarderId) : (database ?? receiver);
  const unused = endpoints.find(({ type, privateDns }) => type === 'Interface' && !privateDns);
  return {
    ...drop,
    senderId: sender.id,
    peer: receiverId ? `${nameOf(receiverId)} (${drop.to})` : (SERVICE_NAMES.get(drop.to) ?? drop.to),
    toAws: SERVICE_NAMES.has(drop.to) || endpoints.some(({ id }) => id === receiver?.id),
    groupIds: endpointGroupIds ?? guarded?.securityGroupIds ?? [],
    unusedEndpointId: drop.to === WEB_ADDRESS && drop.port === 443 ? unused?.id : undefined,
  };
}
