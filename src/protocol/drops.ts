/** What stood in a connection's way. */
export type Barrier =
  /** The security groups of the sender, and of the receiver or of the instance that was to forward it. */
  | { by: 'egress' }
  | { by: 'ingress'; forwarderId?: string; endpointId?: string; endpointGroupIds?: string[] }
  /** With `natGatewayId`, these three are about the gateway's own way out. */
  | { by: 'route'; subnetId: string; routeTableId: string; natGatewayId?: string }
  | { by: 'dead-end'; routeTableId: string; destination: string; targetId: string; natGatewayId?: string }
  | { by: 'public-address'; natGatewayId?: string }
  /** Without `rule`, none matched. */
  | { by: 'acl'; aclId: string; subnetId: string; direction: 'ingress' | 'egress'; rule?: number }
  | { by: 'destination-check'; forwarderId: string }
  /** The instance was given the packets, and nothing came back. */
  | { by: 'forwarder'; forwarderId: string };

/** A connection of which the router dropped a packet. `from` is the end that opened it. */
export type Drop = Barrier & {
  from: string;
  to: string;
  protocol: string;
  port: number;
  /** The request got through, and it was the reply that did not. */
  reply: boolean;
  /** When the rules that first dropped it came into force. */
  since: number;
  /** When rules came into force under which it got through. */
  until?: number;
};

/** Whether the connection was being dropped at that time, and by default whether it still is. */
export function isInForce({ since, until }: Drop, time = Infinity): boolean {
  return since <= time && (until === undefined || until > time);
}

/** The physical ids of the resources that a barrier can point to. */
export function aclEntryId(aclId: string, direction: string, rule: number): string {
  return `${aclId}|${direction}|${rule}`;
}

export function routeId(routeTableId: string, destination: string): string {
  return `${routeTableId}|${destination}`;
}
