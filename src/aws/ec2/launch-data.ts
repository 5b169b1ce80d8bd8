import { ApiError } from '../../lib/api-error.ts';
import type { InterfaceOptions, LaunchOptions } from '../../schemas/requests/launches.ts';
import type { Tag } from '../common/tags.ts';

const MAX_USER_DATA_BYTES = 16384;

export interface InterfaceData extends InterfaceOptions {
  SubnetId?: string;
  Groups?: string[];
  PrivateIpAddress?: string;
  PrivateIpAddresses?: { PrivateIpAddress?: string; Primary?: boolean }[];
  SecondaryPrivateIpAddressCount?: number;
  Ipv6AddressCount?: number;
  Ipv6Addresses?: unknown[];
}

/** How to launch an instance, in the shape that RunInstances and launch templates share. */
export interface LaunchData extends LaunchOptions {
  ImageId?: string;
  KeyName?: string;
  UserData?: string;
  IamInstanceProfile?: { Arn?: string; Name?: string };
  SubnetId?: string;
  PrivateIpAddress?: string;
  SecurityGroupIds?: string[];
  SecurityGroups?: string[];
  NetworkInterfaces?: InterfaceData[];
  MetadataOptions?: {
    HttpEndpoint?: string;
    HttpTokens?: string;
    HttpPutResponseHopLimit?: number;
    InstanceMetadataTags?: string;
  };
  PrivateDnsNameOptions?: { HostnameType?: string };
  TagSpecifications?: { ResourceType?: string; Tags?: Tag[] }[];
  DisableApiTermination?: boolean;
  InstanceInitiatedShutdownBehavior?: string;
  SourceDestCheck?: boolean;
}

/** What a request sets replaces what its launch template sets. An empty text or list sets nothing. */
export function overlay(template: LaunchData, request: LaunchData): LaunchData {
  const isSet = ([, value]: [string, unknown]): boolean =>
    value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries([...Object.entries(template), ...Object.entries(request)].filter(isSet));
}

export function primaryInterface(data: LaunchData): InterfaceData | undefined {
  return data.NetworkInterfaces?.find(({ DeviceIndex = 0 }) => DeviceIndex === 0);
}

export function primaryAddress(
  data: Pick<InterfaceData, 'PrivateIpAddress' | 'PrivateIpAddresses'>,
): string | undefined {
  return data.PrivateIpAddress || data.PrivateIpAddresses?.find(({ Primary }) => Primary)?.PrivateIpAddress;
}

/** Returns the user data as one line of base64. RunInstances and launch templates refuse it under different codes. */
export function checkUserData(userData: string | undefined, code: string): string | undefined {
  const encoded = userData?.replace(/\s/g, '');
  if (!encoded) return undefined;
  if (!/^[A-Za-z0-9+/]+={0,2}$/.test(encoded) || encoded.length % 4 === 1) {
    throw new ApiError(code, 'Invalid BASE64 encoding of user data.', {
      explanation: 'Wrap the script in Fn::Base64.',
    });
  }
  const bytes = Buffer.from(encoded, 'base64');
  if (bytes.length > MAX_USER_DATA_BYTES) {
    throw new ApiError(code, `User data is limited to ${MAX_USER_DATA_BYTES} bytes`, {
      explanation: `This user data is ${bytes.length} bytes before it is encoded.`,
    });
  }
  return bytes.toString('base64');
}
