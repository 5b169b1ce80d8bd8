import { accessSync, constants } from 'node:fs';
import { parseValue } from '../../init/parse-value.ts';
import type { Mapping } from '../../init/value.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { ConnectionOptions } from '../aws/connection-options.ts';
import { warn } from '../common/events.ts';
import { Failure } from '../common/failure.ts';
import { readText } from '../common/files.ts';
import { OptionConflict } from '../common/program.ts';

export interface Input {
  metadata: Mapping;
  /** Where the metadata came from, for messages. */
  origin: string;
  /** The resource's key, if the metadata came from a stack. */
  resourceKey?: string;
}

export async function readInput(options: ConnectionOptions, files: string[]): Promise<Input> {
  const { stack, resource } = options;
  const [file] = files;
  if (files.length + (stack || resource ? 1 : 0) > 1) {
    throw new OptionConflict('Error: You cannot specify more than one input source for metadata');
  }
  if (file === '-') {
    const { text } = await import('node:stream/consumers');
    return { metadata: decode(await text(process.stdin), 'stdin'), origin: 'stdin input' };
  }
  if (file !== undefined) return { metadata: decode(readLocalFile(file), file), origin: file };
  if (!stack && !resource)
    throw new OptionConflict(
      'Error: You must specify an input source for metadata: a stack and resource, a file, or -',
    );
  if (!stack || !resource)
    throw new OptionConflict('Error: You must specify both a stack name and logical resource id');
  const { CloudFormation } = await import('../aws/cloudformation.ts');
  const { describeWithMetadata } = await import('../aws/resource.ts');
  const { metadata, key } = await describeWithMetadata(new CloudFormation(options), stack, resource);
  return { metadata, origin: `metadata for ${resource}`, resourceKey: key };
}

function readLocalFile(file: string): string {
  const text = readText(file);
  try {
    accessSync(file, constants.W_OK);
  } catch {
    warn({
      message: `${file} is read-only. AWS's cfn-init opens it for writing, and fails.`,
      lenient: true,
      name: 'init-read-only-input',
    });
  }
  return text;
}

function decode(text: string, origin: string): Mapping {
  try {
    const value = parseValue(text);
    if (value instanceof Map) return value;
    throw new Error('the metadata must be an object');
  } catch (error) {
    throw new Failure(`Error decoding JSON from ${origin}: ${messageOf(error)}`);
  }
}
