import type { Resource } from '../../../engine/contract.ts';
import type { JsonPath } from '../../../lib/json.ts';
import { isOmitted, isRootDevice } from '../../../schemas/requests/block-devices.ts';
import { ignored, ignoredIfSet, NO_IPV6 } from '../../common/resources/notices.ts';
import { rootOf } from '../launch.ts';
import type { InterfaceData, LaunchData } from '../launch-data.ts';

const ONE_ADDRESS = 'an instance has one interface, with one private address';
const NO_HARDWARE = 'an instance has no such hardware';

const WITHOUT_EFFECT = new Map([
  ['Ipv6AddressCount', NO_IPV6],
  ['Ipv6Addresses', NO_IPV6],
  ['SsmAssociations', 'only an AWS::SSM::Association runs a document'],
  ['ElasticGpuSpecifications', NO_HARDWARE],
  ['ElasticInferenceAccelerators', NO_HARDWARE],
  ['KernelId', "an instance runs on the host's kernel"],
]);

/** Gives a notice for each property that would change behaviour on AWS and does not here. */
export function noteIgnoredLaunchData(resource: Resource<unknown>, data: LaunchData, at: JsonPath): void {
  ignoredIfSet(resource, data, WITHOUT_EFFECT, at);
  const root = rootOf(data.ImageId ?? '', resource.stack.region);
  data.BlockDeviceMappings?.forEach((mapping, index) => {
    const { DeviceName } = mapping;
    if (isOmitted(mapping) || isRootDevice(DeviceName, root)) return;
    const meantAsRoot = root && isRootDevice(DeviceName, undefined);
    if (!meantAsRoot && !mapping.VirtualName) return;
    const message = meantAsRoot
      ? `${DeviceName} is a second volume and not the root, which this image has at ${root.device}.`
      : `The mapping of ${DeviceName} is ignored: a guest has no instance store.`;
    resource.notice({ kind: 'ignored-property', message, path: [...at, 'BlockDeviceMappings', index] });
  });
  if (data.PrivateDnsNameOptions?.HostnameType === 'resource-name') {
    ignored(resource, 'PrivateDnsNameOptions', 'host names are made from addresses', at);
  }
  data.NetworkInterfaces?.forEach((entry, index) => {
    const path = [...at, 'NetworkInterfaces', index];
    if (!entry.DeviceIndex) return noteExtraAddresses(resource, entry, path);
    const message = `The interface at device index ${entry.DeviceIndex} is ignored: ${ONE_ADDRESS}.`;
    resource.notice({ kind: 'ignored-property', message, path });
  });
}

export function noteExtraAddresses(resource: Resource<unknown>, data: InterfaceData, at: JsonPath): void {
  if (data.SecondaryPrivateIpAddressCount) ignored(resource, 'SecondaryPrivateIpAddressCount', ONE_ADDRESS, at);
  if (data.PrivateIpAddresses?.some(({ Primary }) => !Primary))
    ignored(resource, 'PrivateIpAddresses', ONE_ADDRESS, at);
  if (data.Ipv6AddressCount) ignored(resource, 'Ipv6AddressCount', NO_IPV6, at);
  if (data.Ipv6Addresses?.length) ignored(resource, 'Ipv6Addresses', NO_IPV6, at);
}
