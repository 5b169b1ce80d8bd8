import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { bucketArn } from '../buckets.ts';
import { nameOf, type Properties } from './bucket.ts';

/** Each property is set, and removed, by a call of its own. */
const SETTERS = {
  AccelerateConfiguration: 's3:PutAccelerateConfiguration',
  AnalyticsConfigurations: 's3:PutAnalyticsConfiguration',
  BucketEncryption: 's3:PutEncryptionConfiguration',
  CorsConfiguration: 's3:PutBucketCORS',
  IntelligentTieringConfigurations: 's3:PutIntelligentTieringConfiguration',
  InventoryConfigurations: 's3:PutInventoryConfiguration',
  LifecycleConfiguration: 's3:PutLifecycleConfiguration',
  LoggingConfiguration: 's3:PutBucketLogging',
  MetricsConfigurations: 's3:PutMetricsConfiguration',
  NotificationConfiguration: 's3:PutBucketNotification',
  ObjectLockConfiguration: 's3:PutBucketObjectLockConfiguration',
  OwnershipControls: 's3:PutBucketOwnershipControls',
  PublicAccessBlockConfiguration: 's3:PutBucketPublicAccessBlock',
  ReplicationConfiguration: 's3:PutReplicationConfiguration',
  VersioningConfiguration: 's3:PutBucketVersioning',
};

function bucketNamed({ services, region }: Needs<unknown>, name: string): Target {
  return { arn: bucketArn({ name, region }), policy: services.s3.buckets.find(name)?.policy };
}

function configure(needs: Needs<Properties>, self: Target): void {
  const { AccessControl = 'Private', WebsiteConfiguration, ReplicationConfiguration } = needs.properties;
  needs.addIfChanged(self, SETTERS);
  needs.addIfChanged(self, {
    WebsiteConfiguration: WebsiteConfiguration ? 's3:PutBucketWebsite' : 's3:DeleteBucketWebsite',
  });
  if (AccessControl !== (needs.previous.AccessControl ?? 'Private'))
    needs.addIfChanged(self, { AccessControl: 's3:PutBucketAcl' });
  if (needs.changed('ReplicationConfiguration'))
    needs.passRole((ReplicationConfiguration as { Role?: string } | undefined)?.Role, 's3', 'ReplicationConfiguration');
  needs.addTagging(self, 's3:PutBucketTagging', 's3:PutBucketTagging');
  needs.amend(['s3:PutBucketTagging'], { alternative: 's3:TagResource' });
}

const bucket: Permissions<Properties> = {
  create(needs) {
    const self = bucketNamed(needs, nameOf(needs.resource, needs.services.context.accountId));
    needs.addTagged('s3:CreateBucket', self);
    configure(needs, self);
  },
  update: (needs) => configure(needs, bucketNamed(needs, needs.id)),
  delete: (needs) => needs.add('s3:DeleteBucket', bucketNamed(needs, needs.id)),
};

const onBucket =
  (action: string) =>
  (needs: Needs<{ Bucket: string }>): void =>
    needs.add(action, bucketNamed(needs, needs.properties.Bucket));

export const permissions: PermissionsByType = {
  'AWS::S3::Bucket': bucket,
  'AWS::S3::BucketPolicy': {
    create: onBucket('s3:PutBucketPolicy'),
    update: onBucket('s3:PutBucketPolicy'),
    delete: onBucket('s3:DeleteBucketPolicy'),
  },
};
