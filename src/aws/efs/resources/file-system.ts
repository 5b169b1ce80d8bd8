import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { availabilityZonesOf } from '../../../lib/regions.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignored, lenient } from '../../common/resources/notices.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import type { Tag } from '../../common/tags.ts';
import { newId } from '../../ec2/ids.ts';
import type { Services } from '../../services.ts';

interface Properties {
  AvailabilityZoneName?: string;
  Encrypted?: boolean;
  FileSystemTags?: Tag[];
  KmsKeyId?: string;
  PerformanceMode?: string;
  ThroughputMode?: string;
  ProvisionedThroughputInMibps?: number;
  FileSystemPolicy?: unknown;
  ReplicationConfiguration?: unknown;
}

export const fileSystem: Handler<Properties> = {
  create: save,
  update: save,
  delete: ({ stack, physicalId }, { efs }) => efs.delete(stack.region, physicalId),
};

function save(resource: Resource<Properties>, { efs }: Services): Attributes {
  const { properties, stack } = resource;
  check(properties, stack.region);
  if (properties.FileSystemPolicy) {
    lenient(
      resource,
      'file-system-policy',
      'FileSystemPolicy',
      'FileSystemPolicy is not enforced: whoever reaches a mount target may mount.',
    );
  }
  if (properties.ReplicationConfiguration) ignored(resource, 'ReplicationConfiguration', 'the data is not copied');
  const tags = tagsOf(resource, properties.FileSystemTags);
  // An update does not bring back a file system that was deleted through the API.
  if (resource.physicalId) efs.get(stack.region, resource.physicalId);
  const id = resource.physicalId ?? resource.identify(newId('fs'));
  const { AvailabilityZoneName: zone, PerformanceMode, ThroughputMode, Encrypted } = properties;
  efs.fileSystems.put(stack.region, id, {
    id,
    zone,
    createdAt: efs.fileSystems.get(stack.region, id)?.createdAt ?? Date.now(),
    settings: { PerformanceMode, ThroughputMode, Encrypted },
    tags,
  });
  return { FileSystemId: id, Arn: efs.arn(stack.region, `file-system/${id}`) };
}

function check(properties: Properties, region: string): void {
  const { PerformanceMode, ThroughputMode, ProvisionedThroughputInMibps, AvailabilityZoneName: zone } = properties;
  const refuse = (message: string): never => {
    throw new ApiError('BadRequest', message);
  };
  if ((ThroughputMode === 'provisioned') !== (ProvisionedThroughputInMibps !== undefined)) {
    refuse('Provisioned throughput must be set for file systems in provisioned throughput mode, and for no others.');
  }
  if (PerformanceMode === 'maxIO' && (zone || ThroughputMode === 'elastic')) {
    refuse('The maxIO performance mode is not supported for One Zone file systems or with elastic throughput.');
  }
  if (properties.KmsKeyId && !properties.Encrypted) refuse('Encrypted must be true when a KmsKeyId is specified.');
  if (zone && !availabilityZonesOf(region).includes(zone)) refuse(`The availability zone ${zone} does not exist.`);
}
