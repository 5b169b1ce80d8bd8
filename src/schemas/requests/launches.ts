import { offerings } from '../constraints.ts';
import type { Architecture } from '../systems.ts';
import { type BlockDeviceMapping, type ImageRoot, isRootDevice, MAPPING_RULES } from './block-devices.ts';
import { firstRefusal, indexOfRepeat, type RequestRule, refusal, type Verdict } from './rules.ts';

// These are the rules of a launch that EC2's reference states only in prose.

interface Host {
  HostResourceGroupArn?: string;
  Tenancy?: string;
}

export interface InterfaceOptions {
  NetworkCardIndex?: number;
  DeviceIndex?: number;
  NetworkInterfaceId?: string;
  AssociatePublicIpAddress?: boolean;
}

/** The part of a launch's data that these rules read. An instance has its `Host` members outside `Placement`. */
export interface LaunchOptions extends Host {
  InstanceType?: string;
  InstanceRequirements?: object;
  BlockDeviceMappings?: BlockDeviceMapping[];
  NetworkInterfaces?: InterfaceOptions[];
  Ipv6AddressCount?: number;
  Ipv6Addresses?: unknown[];
  Placement?: Host & { AvailabilityZone?: string; GroupId?: string; GroupName?: string };
  MetadataOptions?: { HttpPutResponseHopLimit?: number };
  CpuOptions?: { ThreadsPerCore?: number };
  CreditSpecification?: { CPUCredits?: string };
  EbsOptimized?: boolean;
  EnclaveOptions?: { Enabled?: boolean };
  HibernationOptions?: { Configured?: boolean };
  InstanceMarketOptions?: {
    MarketType?: string;
    SpotOptions?: { MaxPrice?: string; SpotInstanceType?: string; InstanceInterruptionBehavior?: string };
  };
}

export interface Launch {
  data: LaunchOptions;
  root: ImageRoot | undefined;
  architecture: Architecture | undefined;
  region: string | undefined;
}

const COMBINATION = 'InvalidParameterCombination';
const VALUE = 'InvalidParameterValue';
const MAX_HOPS = 64;
const MIN_SPOT_PRICE = 0.001;
const SPOT_OPTIONS = ['InstanceMarketOptions', 'SpotOptions'];

/** Graviton families have a `g` after their generation: `t4g`, `c7gn`. Those with NVIDIA's Grace are Arm too. */
export function architectureOfType(type: string): Architecture {
  return /^(a1|[a-z]+\dg[a-z]*|p\de-gb\d+)\./.test(type) ? 'arm64' : 'x86_64';
}

/** These families are from before the Nitro system, and AWS brings none of them to a further region. */
const OLD_FAMILY = /^(t[12]|m[1-4]|c[134]|r[34]|i2|d2|g[23]|p[23])(?=\.)/;

/** Says whether a region lacks a type for good. It may have gained a newer type since the data's date. */
export function isNeverOffered(type: string, region: string | undefined): boolean {
  const [family] = OLD_FAMILY.exec(type) ?? [];
  return Boolean(family && region && offerings().instanceTypes.ec2.lacking[region]?.includes(family));
}

export const regionRule: RequestRule<Pick<Launch, 'data' | 'region'>> = ({ data: { InstanceType = '' }, region }) =>
  isNeverOffered(InstanceType, region) &&
  refusal(
    'Unsupported',
    ['InstanceType'],
    'The requested configuration is currently not supported. Please check the documentation for supported configurations.',
    `${region} has no ${InstanceType}. Use a newer family, such as t3 or m6i.`,
  );

export function architectureRefusal(type: string, imageArchitecture: Architecture | undefined): Verdict {
  const architecture = architectureOfType(type);
  return (
    imageArchitecture &&
    imageArchitecture !== architecture &&
    refusal(
      VALUE,
      ['InstanceType'],
      `The architecture '${architecture}' of the specified instance type does not match the architecture '${imageArchitecture}' of the specified AMI. Specify an instance type and an AMI that have matching architectures, and try again. You can use 'describe-instance-types' or 'describe-images' to discover the architecture of the instance type or AMI.`,
      `${type} is ${architecture}, and the image is for ${imageArchitecture}.`,
    )
  );
}

/** The rules that CreateLaunchTemplate applies. It leaves the others to the launch. */
export const LAUNCH_TEMPLATE_RULES: RequestRule<{ LaunchTemplateData: LaunchOptions }>[] = [
  ({ LaunchTemplateData: data }) =>
    data.InstanceRequirements &&
    data.InstanceType &&
    refusal(
      COMBINATION,
      ['LaunchTemplateData', 'InstanceRequirements'],
      'Either the instance type or the instance requirements can be specified in the request, but not both',
    ),
];

export const hopLimitRule: RequestRule<LaunchOptions> = ({ MetadataOptions }) => {
  const hops = MetadataOptions?.HttpPutResponseHopLimit ?? 1;
  return (
    (hops < 1 || hops > MAX_HOPS) &&
    refusal(
      VALUE,
      ['MetadataOptions', 'HttpPutResponseHopLimit'],
      `A value of '${hops}' is not valid for http-put-response-hop-limit. Specify a value between 1 and ${MAX_HOPS}.`,
    )
  );
};

const INTERFACE_RULES: RequestRule<Launch>[] = [
  ({ data }) => {
    const index = indexOfRepeat((data.NetworkInterfaces ?? []).map((each) => slotOf(each)));
    const message = 'Each network interface requires a unique device index.';
    return index >= 0 && refusal(VALUE, ['NetworkInterfaces', index, 'DeviceIndex'], message);
  },
  ({ data: { NetworkInterfaces = [] } }) =>
    firstRefusal(NetworkInterfaces, (each, index) => {
      if (!each.AssociatePublicIpAddress || (NetworkInterfaces.length === 1 && !each.NetworkInterfaceId)) return false;
      const which = NetworkInterfaces.length > 1 ? 'multiple network interfaces' : 'an existing network interface';
      return refusal(
        COMBINATION,
        ['NetworkInterfaces', index, 'AssociatePublicIpAddress'],
        `The associatePublicIPAddress parameter cannot be specified when launching with ${which}.`,
        `EC2 gives no public address to an instance with ${which}. Use an elastic address.`,
      );
    }),
  ({ data }) =>
    data.Ipv6AddressCount &&
    data.Ipv6Addresses?.length &&
    refusal(
      COMBINATION,
      ['Ipv6AddressCount'],
      'IPv6 addresses and IPv6 address count may not be specified on the same request',
    ),
];

const HIBERNATION_RULES: RequestRule<Launch>[] = [
  ({ data }) =>
    data.HibernationOptions?.Configured &&
    data.EnclaveOptions?.Enabled &&
    refusal(COMBINATION, ['EnclaveOptions'], 'You cannot enable Nitro Enclaves and hibernation on the same instance.'),
  ({ data, root }) =>
    root &&
    data.HibernationOptions?.Configured &&
    !data.BlockDeviceMappings?.some((each) => isRootDevice(each.DeviceName, root) && each.Ebs?.Encrypted) &&
    refusal(
      'UnsupportedHibernationConfiguration',
      ['HibernationOptions'],
      'For hibernation, the root device volume must be encrypted.',
      `Hibernation needs ${root.device} mapped with Encrypted set to true, unless the account encrypts every volume by default.`,
    ),
  ({ data }) =>
    data.HibernationOptions?.Configured &&
    (data.InstanceMarketOptions?.SpotOptions?.InstanceInterruptionBehavior ?? 'hibernate') !== 'hibernate' &&
    refusal(
      COMBINATION,
      [...SPOT_OPTIONS, 'InstanceInterruptionBehavior'],
      "The interruption behavior of a Spot Instance that is enabled for hibernation must be 'hibernate'.",
    ),
];

/** The rules that a dry run applies too, and with it the creation of a group. */
export const LAUNCH_RULES: RequestRule<Launch>[] = [
  ({ data, architecture }) => data.InstanceType && architectureRefusal(data.InstanceType, architecture),
  regionRule,
  ...MAPPING_RULES,
  ...INTERFACE_RULES,
  ...HIBERNATION_RULES,
  ({ data }) => hopLimitRule(data),
  ({ data }) => {
    const threads = data.CpuOptions?.ThreadsPerCore ?? 1;
    const message = `A value of ${threads} for ThreadsPerCore is not a valid value for the instance type.`;
    return (
      threads !== 1 &&
      threads !== 2 &&
      refusal(VALUE, ['CpuOptions', 'ThreadsPerCore'], message, 'ThreadsPerCore is 1 or 2.')
    );
  },
  ({ data: { Placement } }) =>
    Placement?.GroupId &&
    Placement.GroupName &&
    refusal(COMBINATION, ['Placement', 'GroupId'], 'You can specify GroupId or GroupName, but not both.'),
  ({ data }) => {
    const placement = data.Placement?.HostResourceGroupArn ? data.Placement : data;
    return (
      placement.HostResourceGroupArn &&
      (placement.Tenancy || 'host') !== 'host' &&
      refusal(
        COMBINATION,
        placement === data ? ['Tenancy'] : ['Placement', 'Tenancy'],
        "When HostResourceGroupArn is specified, tenancy must be set to 'host'",
      )
    );
  },
  ({ data }) => {
    const price = data.InstanceMarketOptions?.SpotOptions?.MaxPrice;
    const message = `Value (${price}) for parameter MaxPrice is invalid. It must be at least ${MIN_SPOT_PRICE}.`;
    return price && Number(price) < MIN_SPOT_PRICE && refusal(VALUE, [...SPOT_OPTIONS, 'MaxPrice'], message);
  },
];

/**
 * The rules for what a request sets itself, which a dry run does not reach. A launch template may set credits for a
 * type that has none.
 */
export const OWN_DATA_RULES: RequestRule<LaunchOptions>[] = [
  (data) =>
    data.CreditSpecification?.CPUCredits &&
    data.InstanceType &&
    !/^t\d/.test(data.InstanceType) &&
    refusal(
      'InstanceCreditSpecification.NotSupported',
      ['CreditSpecification'],
      `The ${data.InstanceType} instance type does not support T2 Unlimited.`,
      'Only the T types have CPU credits. Leave out CreditSpecification.',
    ),
  (data) =>
    data.EbsOptimized &&
    /^t[12]\./.test(data.InstanceType ?? '') &&
    refusal(
      'Unsupported',
      ['EbsOptimized'],
      'EBS-optimized instances are not supported for your requested configuration. Please check the documentation for supported configurations.',
      `${data.InstanceType} cannot be optimized for EBS. Leave out EbsOptimized, or use a t3 type.`,
    ),
];

function slotOf({ NetworkCardIndex = 0, DeviceIndex = 0 }: InterfaceOptions): string {
  return `${NetworkCardIndex} ${DeviceIndex}`;
}
