import { resolve } from 'node:path';
import type { DeployRequest } from '../protocol/control.ts';
import { REGION_NAME } from '../protocol/regions.ts';
import { stackNameOf } from '../protocol/stack-name.ts';
import { readParameters } from './parameters.ts';
import { readTemplateFiles } from './template-files.ts';
import { UsageError } from './usage-error.ts';

export interface DeployFlags {
  name?: string;
  parameter?: string[];
  parameters?: string;
  region: string;
  keep?: boolean;
  strict?: boolean;
  waitFull?: boolean;
  warm?: boolean;
}

/** Reads a template, the files it refers to and its parameters. `onFile` hears of each file before it is read. */
export async function readDeployRequest(
  template: string,
  flags: DeployFlags,
  onFile?: (file: string) => void,
): Promise<DeployRequest> {
  const { region, keep = false, strict = false, waitFull = false, warm = false } = flags;
  if (!REGION_NAME.test(region)) {
    throw new UsageError(`"${region}" is no region name: use letters, digits and hyphens.`);
  }
  const file = resolve(template);
  const texts = await readTemplateFiles(file, onFile);
  if (flags.parameters !== undefined) onFile?.(flags.parameters);
  const parameters = await readParameters(flags.parameters, flags.parameter ?? []);
  return { name: flags.name ?? stackNameOf(file), region, file, texts, parameters, keep, strict, waitFull, warm };
}
