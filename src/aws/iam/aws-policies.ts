import { readFileSync } from 'node:fs';
import { hmac } from '../../lib/hmac.ts';
import { installedPath } from '../../lib/installed-path.ts';
import { uniqueId } from './directory.ts';
import type { ManagedPolicy } from './model.ts';

interface Entry {
  versionId: string;
  createdAt: number;
  updatedAt: number;
  document: string;
}

/** AWS's managed policies, by path and name, such as `/service-role/AWSLambdaRole`. */
let catalogue: Map<string, Entry> | undefined;

function entries(): Map<string, Entry> {
  catalogue ??= new Map(
    JSON.parse(readFileSync(installedPath('dist/data/managed-policies.json'), 'utf8')) as [string, Entry][],
  );
  return catalogue;
}

/** Finds one of the policies that AWS manages, in its current version. */
export function findAwsPolicy(arn: string): ManagedPolicy | undefined {
  const [, partition, path = '', name = ''] = /^arn:(aws[a-z-]*):iam::aws:policy(.*\/)([^/]+)$/.exec(arn) ?? [];
  const entry = partition === undefined ? undefined : entries().get(path + name);
  if (!entry) return undefined;
  const document = entry.document.replaceAll('"arn:aws:', `"arn:${partition}:`);
  return {
    name,
    path,
    arn,
    id: uniqueId('ANPA', hmac('policy', name).subarray(0, 17)),
    createdAt: entry.createdAt,
    tags: [],
    versions: [{ id: entry.versionId, document, createdAt: entry.updatedAt }],
    defaultVersionId: entry.versionId,
    versionsMade: 1,
  };
}

export function awsPolicyArns(partition: string): string[] {
  return [...entries().keys()].map((location) => `arn:${partition}:iam::aws:policy${location}`);
}
