import * as sdk from '@aws-sdk/client-s3';
import type { StaticOperationSchema } from '@smithy/types';
import type { JsonObject } from '../../../../lib/json.ts';
import type { Services } from '../../../services.ts';
import { DEFAULT_ENCRYPTION } from '../../buckets.ts';
import { malformedXml } from '../../errors.ts';
import type { Bucket } from '../../model.ts';
import { checkDestinations, withDestinationIds } from '../../notification-destinations.ts';
import type { Operation } from '../operation.ts';
import { absent, getter, setter } from './bucket-settings.ts';

/** A bucket configuration that is stored and read back, and has no other effect. */
interface Configuration {
  subresource: string;
  /** What follows `Get` and `Put` in its actions in policies. */
  permission: string;
  /** The member of the put's input that holds it, which is also that of the get's output where that has one. */
  member: string;
  schemas: [get: StaticOperationSchema, put?: StaticOperationSchema, remove?: StaticOperationSchema];
  /** What a bucket without one answers: a default, or an error. */
  otherwise: JsonObject | [code: string, message: string];
}

const CONFIGURATIONS: Configuration[] = [
  {
    subresource: 'accelerate',
    permission: 'AccelerateConfiguration',
    member: 'AccelerateConfiguration',
    schemas: [sdk.GetBucketAccelerateConfiguration$, sdk.PutBucketAccelerateConfiguration$],
    otherwise: {},
  },
  {
    subresource: 'cors',
    permission: 'BucketCORS',
    member: 'CORSConfiguration',
    schemas: [sdk.GetBucketCors$, sdk.PutBucketCors$, sdk.DeleteBucketCors$],
    otherwise: ['NoSuchCORSConfiguration', 'The CORS configuration does not exist'],
  },
  {
    subresource: 'encryption',
    permission: 'EncryptionConfiguration',
    member: 'ServerSideEncryptionConfiguration',
    schemas: [sdk.GetBucketEncryption$, sdk.PutBucketEncryption$, sdk.DeleteBucketEncryption$],
    otherwise: DEFAULT_ENCRYPTION,
  },
  {
    subresource: 'lifecycle',
    permission: 'LifecycleConfiguration',
    member: 'LifecycleConfiguration',
    schemas: [sdk.GetBucketLifecycleConfiguration$, sdk.PutBucketLifecycleConfiguration$, sdk.DeleteBucketLifecycle$],
    otherwise: ['NoSuchLifecycleConfiguration', 'The lifecycle configuration does not exist'],
  },
  {
    subresource: 'logging',
    permission: 'BucketLogging',
    member: 'BucketLoggingStatus',
    schemas: [sdk.GetBucketLogging$, sdk.PutBucketLogging$],
    otherwise: {},
  },
  {
    subresource: 'notification',
    permission: 'BucketNotification',
    member: 'NotificationConfiguration',
    schemas: [sdk.GetBucketNotificationConfiguration$, sdk.PutBucketNotificationConfiguration$],
    otherwise: {},
  },
  {
    subresource: 'object-lock',
    permission: 'BucketObjectLockConfiguration',
    member: 'ObjectLockConfiguration',
    schemas: [sdk.GetObjectLockConfiguration$],
    otherwise: ['ObjectLockConfigurationNotFoundError', 'Object Lock configuration does not exist for this bucket'],
  },
  {
    subresource: 'replication',
    permission: 'ReplicationConfiguration',
    member: 'ReplicationConfiguration',
    schemas: [sdk.GetBucketReplication$],
    otherwise: ['ReplicationConfigurationNotFoundError', 'The replication configuration was not found'],
  },
  {
    subresource: 'requestPayment',
    permission: 'BucketRequestPayment',
    member: 'RequestPaymentConfiguration',
    schemas: [sdk.GetBucketRequestPayment$, sdk.PutBucketRequestPayment$],
    otherwise: { Payer: 'BucketOwner' },
  },
  {
    subresource: 'website',
    permission: 'BucketWebsite',
    member: 'WebsiteConfiguration',
    schemas: [sdk.GetBucketWebsite$, sdk.PutBucketWebsite$, sdk.DeleteBucketWebsite$],
    otherwise: ['NoSuchWebsiteConfiguration', 'The specified bucket does not have a website configuration'],
  },
];

/** The store keeps a lifecycle rule's dates as text. */
function withDates(document: JsonObject): object {
  return JSON.parse(JSON.stringify(document), (key, value) => (key === 'Date' ? new Date(value) : value));
}

function operationsOf({ subresource, permission, member, schemas, otherwise }: Configuration): Operation[] {
  const [get, put, remove] = schemas;
  const storing = (bucket: Bucket, document: JsonObject | undefined): Partial<Bucket> => ({
    configurations: { ...bucket.configurations, [subresource]: document },
  });
  const read = (bucket: Bucket): object => {
    const stored = bucket.configurations[subresource];
    const document = withDates(stored ?? (Array.isArray(otherwise) ? absent(bucket, ...otherwise) : otherwise));
    return { ...document, [member]: document };
  };
  const write = (input: JsonObject, bucket: Bucket, services: Services): Partial<Bucket> => {
    if (!input[member]) throw malformedXml();
    const document = input[member] as JsonObject;
    if (subresource !== 'notification') return storing(bucket, document);
    const changes = storing(bucket, withDestinationIds(document));
    if (!input.SkipDestinationValidation) checkDestinations({ ...bucket, ...changes }, services);
    return changes;
  };
  return [
    getter(get, `Get${permission}`, read),
    ...(put ? [setter(put, `Put${permission}`, write)] : []),
    ...(remove ? [setter(remove, `Put${permission}`, (_input, bucket) => storing(bucket, undefined))] : []),
  ];
}

export const configurationOperations = CONFIGURATIONS.flatMap(operationsOf);
