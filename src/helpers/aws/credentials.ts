import { statSync } from 'node:fs';
import { messageOf } from '../../lib/host-error.ts';
import { Failure } from '../common/failure.ts';
import { readText } from '../common/files.ts';
import { type Keys, roleKeys } from './imds.ts';

export type Credentials = Keys | { role: string };

/** A role's keys are fetched for each use, so they are never stale. */
export async function keysOf(credentials: Credentials): Promise<Keys> {
  return 'role' in credentials ? roleKeys(credentials.role) : credentials;
}

export function readCredentialFile(path: string): Keys {
  try {
    if (statSync(path).mode & 0o077)
      throw new Error(`Credential file cannot be accessible by group or other. Run chmod 600 ${path}`);
    const text = readText(path);
    const field = (name: string): string => {
      const value = new RegExp(`^[ \\t]*${name}[ \\t]*=(.*)`, 'm').exec(text)?.[1]?.trim();
      if (!value) throw new Error(`Credential file must contain the key ${name}`);
      return value;
    };
    return { accessKeyId: field('AWSAccessKeyId'), secretAccessKey: field('AWSSecretKey') };
  } catch (error) {
    throw new Failure(`Error retrieving credentials from file:\n\t${messageOf(error)}`);
  }
}
