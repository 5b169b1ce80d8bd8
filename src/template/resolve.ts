import { isJsonObject, type JsonObject } from '../lib/json.ts';
import { wantsObject } from './checks/sections.ts';
import { fail } from './diagnostic.ts';
import { callOf } from './functions/call.ts';
import type { Evaluator } from './functions/evaluator.ts';
import { isTruthValue } from './functions/shapes.ts';
import { type RemovalPolicy, type ResolvedOutput, type ResolvedResource, UNKNOWN } from './model.ts';
import { offer } from './suggest.ts';
import { kindOf, objectOf, textOf } from './values.ts';

// These functions evaluate one resource, removal policy or output.

export function resolveResource(logicalId: string, definition: JsonObject, evaluator: Evaluator): ResolvedResource {
  function part(key: string): JsonObject | undefined {
    const path = ['Resources', logicalId, key];
    const value = evaluator.evaluate(definition[key], path);
    if (value === undefined || isJsonObject(value)) return value;
    fail(
      'template-format',
      path,
      `Template format error: Any ${key} member must be a JSON object.`,
      wantsObject(key, value),
    );
  }

  return {
    properties: part('Properties') ?? {},
    metadata: part('Metadata'),
    creationPolicy: part('CreationPolicy'),
    updatePolicy: part('UpdatePolicy'),
  };
}

const POLICIES: Record<'DeletionPolicy' | 'UpdateReplacePolicy', RemovalPolicy[]> = {
  DeletionPolicy: ['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot'],
  UpdateReplacePolicy: ['Delete', 'Retain', 'Snapshot'],
};

const TAKES_SNAPSHOTS =
  /^AWS::(EC2::Volume|ElastiCache::(CacheCluster|ReplicationGroup)|(DocDB|Neptune|RDS)::DBCluster|RDS::DBInstance|Redshift::Cluster)$/;

function snapshotsByDefault({ Type, Properties }: JsonObject): boolean {
  const isInCluster = isJsonObject(Properties) && 'DBClusterIdentifier' in Properties;
  return Type === 'AWS::RDS::DBCluster' || (Type === 'AWS::RDS::DBInstance' && !isInCluster);
}

export function resolvePolicy(
  key: keyof typeof POLICIES,
  logicalId: string,
  definition: JsonObject,
  evaluator: Evaluator,
): RemovalPolicy | undefined {
  const path = ['Resources', logicalId, key];
  const value = evaluator.evaluate(definition[key], path);
  if (value === undefined) return key === 'DeletionPolicy' && snapshotsByDefault(definition) ? 'Snapshot' : undefined;
  if (typeof value !== 'string' || value === UNKNOWN) {
    const explanation = `${key} must be one word that is known before deployment.`;
    fail('removal-policy', path, `Template format error: Every ${key} member must be a string.`, explanation);
  }
  const policy = POLICIES[key].find((known) => known === value);
  if (policy === undefined) {
    const shown = evaluator.shown(value, definition[key]);
    fail(
      'removal-policy',
      path,
      `Template format error: Unrecognized ${key} ${shown} for resource ${logicalId}`,
      `There is no ${key} ${shown}.${offer(shown, POLICIES[key])}`,
    );
  }
  const type = textOf(definition.Type) ?? '';
  if (policy === 'Snapshot' && key === 'DeletionPolicy' && !TAKES_SNAPSHOTS.test(type)) {
    fail(
      'removal-policy',
      path,
      `Template error: resource type ${type} does not support deletion policy Snapshot`,
      'Only volumes, databases and caches have snapshots. Use Retain to keep this resource.',
    );
  }
  return policy;
}

export function resolveOutput(key: string, definition: JsonObject, evaluator: Evaluator): ResolvedOutput {
  const path = ['Outputs', key];
  const value = evaluator.evaluate(definition.Value, [...path, 'Value']);
  const functionName = callOf(definition.Value)?.name;
  const isTest = functionName !== 'Fn::If' && isTruthValue(definition.Value ?? null);
  if (typeof value !== 'string' || isTest) {
    fail(
      'output-value',
      [...path, 'Value'],
      functionName === 'Fn::GetAtt'
        ? 'Template format error: Every Value member must be a string.'
        : 'Template format error: The Value field of every Outputs member must evaluate to a String.',
      isTest
        ? `The value of ${key} is a test. Declare it under Conditions and choose a string with Fn::If.`
        : `The value of ${key} is ${kindOf(value)}. Join a list with Fn::Join; leave an output out with a Condition.`,
    );
  }
  const output = { key, value, description: textOf(definition.Description) };
  const exported = evaluator.evaluate(definition.Export, [...path, 'Export']);
  if (exported === undefined) return output;
  const exportName = objectOf(exported).Name;
  if (typeof exportName === 'string' && (exportName === UNKNOWN || /^[a-z\d:-]{1,255}$/i.test(exportName))) {
    return { ...output, exportName };
  }
  fail(
    'export-name',
    [...path, 'Export', 'Name'],
    `Template format error: Output ${key} is malformed. The Name field of every Export member must be specified and consist only of alphanumeric characters, colons, or hyphens.`,
    'The name of an export has 1 to 255 letters, digits, colons and hyphens.',
  );
}
