import { Field } from './field.ts';
import type { Warning } from './model.ts';
import type { Mapping } from './value.ts';

// This file reads `AWS::CloudFormation::Authentication`, the credentials for cfn-init's downloads.

const AUTHENTICATION_KEY = 'AWS::CloudFormation::Authentication';

export interface BasicAuthentication {
  type: 'basic';
  username: string;
  password: string;
  uris: string[];
}

export interface S3Authentication {
  type: 's3';
  keys: { accessKeyId: string; secretAccessKey: string } | { role: string };
  buckets: string[];
}

export type Authentication = BasicAuthentication | S3Authentication;

export function readAuthentication(metadata: Mapping, warnings: Warning[]): Map<string, Authentication> {
  const entries = new Map<string, Authentication>();
  for (const field of new Field(metadata.get(AUTHENTICATION_KEY), [AUTHENTICATION_KEY], warnings).members()) {
    const entry = readEntry(field);
    if (entry) entries.set(field.name, entry);
  }
  return entries;
}

function readEntry(field: Field): Authentication | undefined {
  const text = (key: string): string => field.get(key).given?.text() ?? '';
  const list = (key: string): string[] =>
    field
      .get(key)
      .items()
      .flatMap((item) => item.given?.text() ?? []);
  const type = text('type').toLowerCase();
  if (type === 'basic') return { type, username: text('username'), password: text('password'), uris: list('uris') };
  if (type !== 's3') {
    field.ignore(`Unrecognized authentication type: ${type}. The types are basic and S3.`);
    return undefined;
  }
  const [accessKeyId, secretAccessKey, role] = [text('accessKeyId'), text('secretKey'), roleOf(field.get('roleName'))];
  if (accessKeyId && secretAccessKey) return { type, keys: { accessKeyId, secretAccessKey }, buckets: list('buckets') };
  if (role) return { type, keys: { role }, buckets: list('buckets') };
  field.ignore(`${field.name} is ignored, as on AWS: it needs roleName, or accessKeyId and secretKey.`);
  return undefined;
}

/** AWS's cfn-init reads the name only when a download uses the entry, and then finds no role for a list. */
function roleOf(field: Field): string {
  if (!Array.isArray(field.given?.value)) return field.given?.text() ?? '';
  field.ignore('roleName is a list, and must be one name. A download that uses this entry fails.');
  return JSON.stringify(field.value);
}
