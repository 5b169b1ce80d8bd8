import { isJsonObject, type Json, type JsonObject } from '../../../lib/json.ts';
import type { Bucket } from '../model.ts';
import { withDestinationIds } from '../notification-destinations.ts';

/** Gives the keys at every depth the API's names for them. */
function renamed(value: Json, names: Record<string, string>): Json {
  if (Array.isArray(value)) return value.map((item) => renamed(item, names));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [names[key] ?? key, renamed(item, names)]));
}

function renaming(names: Record<string, string>): (value: JsonObject) => JsonObject {
  return (value) => renamed(value, names) as JsonObject;
}

function website({ IndexDocument, ErrorDocument, ...rest }: JsonObject): JsonObject {
  return {
    ...renaming({ RedirectRule: 'Redirect', RoutingRuleCondition: 'Condition' })(rest),
    ...(IndexDocument !== undefined && { IndexDocument: { Suffix: IndexDocument } }),
    ...(ErrorDocument !== undefined && { ErrorDocument: { Key: ErrorDocument } }),
  };
}

function notification({ EventBridgeConfiguration, ...destinations }: JsonObject): JsonObject {
  const lists = Object.entries(destinations).map(([kind, list]): [string, Json] => [
    kind,
    (list as JsonObject[]).map(({ Event = '', ...rest }) => ({ ...rest, Events: [Event] })),
  ]);
  const bridged = isJsonObject(EventBridgeConfiguration) && EventBridgeConfiguration.EventBridgeEnabled !== false;
  return renaming({
    LambdaConfigurations: 'LambdaFunctionConfigurations',
    Function: 'LambdaFunctionArn',
    Queue: 'QueueArn',
    Topic: 'TopicArn',
    S3Key: 'Key',
    Rules: 'FilterRules',
  })({ ...Object.fromEntries(lists), ...(bridged && { EventBridgeConfiguration: {} }) });
}

const lifecycleNames = renaming({
  Id: 'ID',
  TransitionInDays: 'Days',
  TransitionDate: 'Date',
  ExpirationInDays: 'Days',
  ExpirationDate: 'Date',
});

function lifecycleRule(rule: JsonObject): JsonObject {
  const picked = (...keys: string[]): JsonObject =>
    lifecycleNames(Object.fromEntries(Object.entries(rule).filter(([key]) => keys.includes(key))));
  const both = (one: string, many: string): Json[] => [rule[one] ?? [], rule[many] ?? []].flat();
  const expiration = picked('ExpirationInDays', 'ExpirationDate', 'ExpiredObjectDeleteMarker');
  const tests = picked('Prefix', 'ObjectSizeGreaterThan', 'ObjectSizeLessThan');
  if (rule.TagFilters) tests.Tags = rule.TagFilters;
  const days = rule.NoncurrentVersionExpirationInDays;
  return {
    Filter: tests.Tags || Object.keys(tests).length > 1 ? { And: tests } : tests,
    ...(days !== undefined && { NoncurrentVersionExpiration: { NoncurrentDays: days } }),
    ...picked('Id', 'Status', 'AbortIncompleteMultipartUpload', 'NoncurrentVersionExpiration'),
    ...(Object.keys(expiration).length > 0 && { Expiration: expiration }),
    ...lifecycleNames({ Transitions: both('Transition', 'Transitions') }),
    ...renaming({ TransitionInDays: 'NoncurrentDays' })({
      NoncurrentVersionTransitions: both('NoncurrentVersionTransition', 'NoncurrentVersionTransitions'),
    }),
  };
}

const TRANSLATIONS: Record<string, [subresource: string, translate: (value: JsonObject) => JsonObject]> = {
  AccelerateConfiguration: ['accelerate', renaming({ AccelerationStatus: 'Status' })],
  BucketEncryption: [
    'encryption',
    renaming({
      ServerSideEncryptionConfiguration: 'Rules',
      ServerSideEncryptionByDefault: 'ApplyServerSideEncryptionByDefault',
    }),
  ],
  CorsConfiguration: [
    'cors',
    renaming({ CorsRules: 'CORSRules', Id: 'ID', ExposedHeaders: 'ExposeHeaders', MaxAge: 'MaxAgeSeconds' }),
  ],
  LifecycleConfiguration: ['lifecycle', ({ Rules }) => ({ Rules: (Rules as JsonObject[]).map(lifecycleRule) })],
  LoggingConfiguration: [
    'logging',
    (value) => ({
      LoggingEnabled: renaming({ DestinationBucketName: 'TargetBucket', LogFilePrefix: 'TargetPrefix' })(value),
    }),
  ],
  NotificationConfiguration: ['notification', (value) => withDestinationIds(notification(value))],
  ObjectLockConfiguration: ['object-lock', (value) => value],
  WebsiteConfiguration: ['website', website],
};

/**
 * Converts a template's bucket configurations to the API's shapes. One that is only in `previous` is given as
 * undefined.
 */
export function configurationsOf(properties: JsonObject, previous: JsonObject = {}): Bucket['configurations'] {
  const configurations: Bucket['configurations'] = {};
  for (const [property, [subresource, translate]] of Object.entries(TRANSLATIONS)) {
    const value = properties[property];
    if (isJsonObject(value)) configurations[subresource] = translate(value);
    else if (previous[property] !== undefined) configurations[subresource] = undefined;
  }
  if (properties.ObjectLockEnabled) configurations['object-lock'] ??= { ObjectLockEnabled: 'Enabled' };
  return configurations;
}
