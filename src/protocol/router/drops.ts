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
  /** Our own rule against private addresses outside the VPC. It refuses at once, where the others drop. */
  | { by: 'private-address' }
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
  /** When each try at the connection began to be dropped. Of many, the first and the last are kept. */
  attempts?: number[];
  /** When the rules that first dropped it came into force. */
  since: number;
  /** When rules came into force under which it got through. */
  until?: number;
};
