import type { Tag } from '../common/tags.ts';

export interface HostedZone {
  id: string;
  /** The name is in lower case with no final dot, as are the names of its records. */
  name: string;
  callerReference: string;
  comment?: string;
  /** A private zone has at least one VPC, and a public zone has none. */
  vpcs: ZoneVpc[];
  records: RecordSet[];
  tags: Tag[];
}

export interface ZoneVpc {
  VPCId: string;
  VPCRegion: string;
}

/** A record set, in the API's shape. Members that only choose among records are kept as they came. */
export interface RecordSet {
  Name: string;
  Type: string;
  TTL?: number;
  ResourceRecords?: { Value: string }[];
  AliasTarget?: { HostedZoneId: string; DNSName: string; EvaluateTargetHealth: boolean };
  SetIdentifier?: string;
  Weight?: number;
  Failover?: string;
  Region?: string;
  GeoLocation?: object;
  GeoProximityLocation?: object;
  CidrRoutingConfig?: object;
  MultiValueAnswer?: boolean;
  HealthCheckId?: string;
  /** The stack resource that made it. */
  owner?: string;
}

export interface RecordChange {
  Action: string;
  ResourceRecordSet: RecordSet;
}
