import type { Attributes, Resource, Tag } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { urlSuffixOf } from '../../../lib/regions.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { tagMapOf } from '../../common/resources/tags.ts';
import { toTagList } from '../../common/tags.ts';
import type { Services } from '../../services.ts';
import { type BucketSettings, bucketArn, DEFAULT_SETTINGS } from '../buckets.ts';
import type { Bucket, PublicAccessBlock } from '../model.ts';
import { checkDestinations } from '../notification-destinations.ts';
import { configurationsOf } from './bucket-configurations.ts';

export type Properties = JsonObject & {
  AccessControl?: string;
  BucketName?: string;
  BucketNamePrefix?: string;
  ObjectLockEnabled?: boolean;
  OwnershipControls?: { Rules: { ObjectOwnership?: string }[] };
  PublicAccessBlockConfiguration?: PublicAccessBlock;
  Tags?: Tag[];
  VersioningConfiguration?: { Status: 'Enabled' | 'Suspended' };
};

const NOT_ACTED_ON = {
  CorsConfiguration: 'no CORS headers are sent',
  LifecycleConfiguration: 'nothing expires or changes class',
  LoggingConfiguration: 'no access log is written',
  NotificationConfiguration: 'no events are sent',
  ObjectLockConfiguration: 'no object is locked',
  ReplicationConfiguration: 'nothing is replicated',
  WebsiteConfiguration: 'no website is served',
  InventoryConfigurations: 'no inventory is written',
  MetadataConfiguration: 'no metadata table is made',
  MetadataTableConfiguration: 'no metadata table is made',
};

/** The older regions put a dash before their name in a website's host. */
const DASHED_WEBSITE = /^(us-east-1|us-west-[12]|ap-southeast-[12]|ap-northeast-1|eu-west-1|sa-east-1|us-gov-west-1)$/;

export function nameOf(resource: Resource<Properties>, accountId: string): string {
  const { BucketName, BucketNamePrefix } = resource.properties;
  if (BucketNamePrefix !== undefined) return `${BucketNamePrefix}-${accountId}-${resource.stack.region}-an`;
  if (BucketName !== undefined && /[A-Z]/.test(BucketName)) {
    throw new ApiError('InvalidBucketName', 'Bucket name should not contain uppercase characters');
  }
  return BucketName ?? resource.generateName(63).toLowerCase();
}

/** Converts the properties to settings. What neither set of properties mentions stays as it is in `current`. */
function settingsOf(resource: Resource<Properties>, current: BucketSettings, previous: Properties): BucketSettings {
  const { properties } = resource;
  const base = (name: string): BucketSettings => (previous[name] === undefined ? current : DEFAULT_SETTINGS);
  const unversioned = previous.VersioningConfiguration ? 'Suspended' : current.versioning;
  return {
    tags: toTagList(tagMapOf(resource)),
    acl: properties.AccessControl?.replace(/\B[A-Z]/g, '-$&').toLowerCase() ?? base('AccessControl').acl,
    ownership: properties.OwnershipControls?.Rules[0]?.ObjectOwnership ?? base('OwnershipControls').ownership,
    publicAccessBlock:
      properties.PublicAccessBlockConfiguration ?? base('PublicAccessBlockConfiguration').publicAccessBlock,
    versioning: properties.ObjectLockEnabled ? 'Enabled' : (properties.VersioningConfiguration?.Status ?? unversioned),
    configurations: { ...current.configurations, ...configurationsOf(properties, previous) },
  };
}

function finish(resource: Resource<Properties>, bucket: Bucket, services: Services): Attributes {
  if (resource.properties.NotificationConfiguration) checkDestinations(bucket, services);
  for (const [property, consequence] of Object.entries(NOT_ACTED_ON)) {
    if (resource.properties[property] === undefined) continue;
    const message = `${property} has no effect here: ${consequence}.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', property] });
  }
  const { name, region } = bucket;
  const suffix = urlSuffixOf(region);
  return {
    Arn: bucketArn(bucket),
    DomainName: `${name}.s3.${suffix}`,
    DualStackDomainName: `${name}.s3.dualstack.${region}.${suffix}`,
    RegionalDomainName: `${name}.s3.${region}.${suffix}`,
    WebsiteURL: `http://${name}.s3-website${DASHED_WEBSITE.test(region) ? '-' : '.'}${region}.${suffix}`,
  };
}

export const bucket: Handler<Properties> = {
  nameProperty: 'BucketName',

  create(resource, services) {
    const { s3, context } = services;
    if (resource.physicalId) return finish(resource, s3.buckets.get(resource.physicalId), services);
    const name = nameOf(resource, context.accountId);
    if (s3.hasBucket(name)) throw new ApiError('AlreadyExists', `${name} already exists`);
    const created = s3.buckets.create(name, resource.stack.region, settingsOf(resource, DEFAULT_SETTINGS, {}));
    resource.identify(name);
    return finish(resource, created, services);
  },

  update(resource, services, previous) {
    const { s3 } = services;
    const settings = settingsOf(resource, s3.buckets.get(resource.physicalId), previous);
    return finish(resource, s3.buckets.configure(resource.physicalId, settings), services);
  },

  async delete({ physicalId }, { s3 }) {
    if (s3.hasBucket(physicalId)) await s3.deleteBucket(physicalId);
  },
};
