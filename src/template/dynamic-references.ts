import type { Json, JsonObject, JsonPath } from '../lib/json.ts';
import { fail } from './diagnostic.ts';
import { mapChildren, mapMembers } from './values.ts';

export type DynamicReference =
  | { service: 'ssm' | 'ssm-secure'; name: string; version?: number }
  | { service: 'secretsmanager'; secretId: string; jsonKey?: string; versionStage?: string; versionId?: string };

const REFERENCE = /\{\{resolve:([^{}]*)\}\}/g;

/** The only properties that may read a SecureString. */
const TAKES_SECURE_STRING = new Set([
  'AWS::DirectoryService::MicrosoftAD/Properties/Password',
  'AWS::DirectoryService::SimpleAD/Properties/Password',
  'AWS::ElastiCache::ReplicationGroup/Properties/AuthToken',
  'AWS::IAM::User/Properties/LoginProfile/Password',
  'AWS::KinesisFirehose::DeliveryStream/Properties/RedshiftDestinationConfiguration/Password',
  'AWS::OpsWorks::App/Properties/AppSource/Password',
  'AWS::OpsWorks::Stack/Properties/CustomCookbooksSource/Password',
  'AWS::OpsWorks::Stack/Properties/RdsDbInstances/DbPassword',
  'AWS::RDS::DBCluster/Properties/MasterUserPassword',
  'AWS::RDS::DBInstance/Properties/MasterUserPassword',
  'AWS::Redshift::Cluster/Properties/MasterUserPassword',
]);

export function hasDynamicReference(text: string): boolean {
  return text.search(REFERENCE) >= 0;
}

/** Replaces each `{{resolve:...}}` in resolved properties. What `lookup` returns is not searched again. */
export function resolveDynamicReferences(
  properties: JsonObject,
  lookup: (reference: DynamicReference, property: string) => string,
  resourceType: string,
): JsonObject {
  function resolve(value: Json, path: JsonPath): Json {
    if (typeof value !== 'string') return mapChildren(value, (child, key) => resolve(child, [...path, key]));
    return value.replace(REFERENCE, (_, body: string) => {
      const reference = parse(body, path);
      if (reference.service === 'ssm-secure') checkSecurePlace(resourceType, path);
      return lookup(reference, String(path[1]));
    });
  }

  return mapMembers(properties, (value, key) => resolve(value, ['Properties', key]));
}

function checkSecurePlace(resourceType: string, path: JsonPath): void {
  const place = [resourceType, ...path.filter((step) => typeof step === 'string')].join('/');
  if (TAKES_SECURE_STRING.has(place)) return;
  fail(
    'dynamic-reference',
    path,
    `SSM Secure reference is not supported in: [${place}]`,
    'Only a few password properties take ssm-secure. Keep the value in Secrets Manager, whose references work in any property.',
  );
}

// Parses a reference. Its errors name the property in place of the reference, part of which may come from a NoEcho
// parameter.
function parse(body: string, path: JsonPath): DynamicReference {
  const service = body.split(':', 1)[0];
  const rest = body.slice((service?.length ?? 0) + 1);
  if (service === 'ssm' || service === 'ssm-secure') {
    const [, name, version] = /^((?:arn:[\w-]+:ssm:[\w-]*:\d*:)?[\w./-]+)(?::(\d+))?$/.exec(rest) ?? [];
    if (name !== undefined) return { service, name, version: version === undefined ? undefined : Number(version) };
    malformed(
      path,
      'SSM',
      `Write {{resolve:${service}:name}} or {{resolve:${service}:name:version}}. Labels do not work.`,
    );
  }
  if (service !== 'secretsmanager')
    malformed(path, 'dynamic', 'The service must be ssm, ssm-secure or secretsmanager.');
  const fields = rest.split(':');
  const secretId = fields.splice(0, rest.startsWith('arn:') ? 7 : 1).join(':');
  const [kind = 'SecretString', jsonKey, versionStage, versionId] = fields.map((field) => field || undefined);
  if (secretId === '' || kind !== 'SecretString' || fields.length > 4 || (versionStage && versionId)) {
    malformed(
      path,
      'Secrets Manager',
      'Write {{resolve:secretsmanager:secret-id:SecretString:json-key:version-stage:version-id}}, with a stage or an id but not both.',
    );
  }
  return { service, secretId, jsonKey, versionStage, versionId };
}

function malformed(path: JsonPath, kind: string, explanation: string): never {
  fail(
    'dynamic-reference',
    path,
    `Incorrect format is used in the following ${kind} reference: [${path.join('/')}]`,
    explanation,
  );
}
