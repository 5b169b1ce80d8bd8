import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { REGION_NAME } from '../../lib/regions.ts';
import { stackNameOf } from '../../lib/stack-name.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import { readGuests } from '../connection/server-options.ts';
import { UsageError } from '../usage-error.ts';
import { readParameters } from './parameters.ts';
import { readTemplateFiles } from './template-files.ts';

export interface DeployFlags {
  name?: string;
  parameter?: string[];
  parameters?: string;
  region: string;
  keep?: boolean;
  strict?: boolean;
  waitFull?: boolean;
  warm?: boolean;
  guests?: string;
  assume?: boolean;
}

/** Reads a template, the files it refers to and its parameters. `onFile` hears of each file before it is read. */
export async function readDeployRequest(
  template: string,
  flags: DeployFlags,
  onFile?: (file: string) => void,
): Promise<DeployRequest> {
  const file = resolve(template);
  const texts = await readTemplateFiles(file, onFile);
  if (flags.parameters !== undefined) onFile?.(flags.parameters);
  const parameters = await readParameters(flags.parameters, flags.parameter ?? []);
  return deployRequestOf({ file, texts, parameters, realPath: await realPathOf(file) }, flags);
}

export function deployRequestOf(
  { file, texts, parameters, realPath }: Pick<DeployRequest, 'file' | 'texts' | 'parameters'> & { realPath: string },
  flags: DeployFlags,
): DeployRequest {
  const { region, keep = false, strict = false, waitFull = false, warm = false } = flags;
  if (!REGION_NAME.test(region)) {
    throw new UsageError(`"${region}" is no region name: use letters, digits and hyphens.`);
  }
  const guests = readGuests(flags.guests);
  const name = flags.name ?? stackNameOf(file);
  const source = { realPath, nameGiven: flags.name !== undefined };
  return { name, region, file, source, texts, parameters, keep, strict, waitFull, warm, guests, assume: flags.assume };
}

/** The path by which a stack remembers its file. A pipe, or a file that has gone, has only the one that was typed. */
export function realPathOf(file: string): Promise<string> {
  return realpath(file).catch(() => resolve(file));
}

/** Moves a request to the region that its template is written for, and says so if that is another. */
export async function assumeRegion(request: DeployRequest): Promise<string[]> {
  const { assumedRegion } = await import('../../operations/assume/region.ts');
  const assumed = assumedRegion(request.texts[request.file] ?? '', request.parameters);
  if (assumed) request.region = assumed.region;
  return assumed ? [assumed.assumption] : [];
}
