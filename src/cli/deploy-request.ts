import { basename, resolve } from 'node:path';
import type { DeployRequest } from '../protocol/control.ts';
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
  if (!/^[a-z\d][a-z\d-]{0,62}$/i.test(region)) {
    throw new UsageError(`"${region}" is no region name: use letters, digits and hyphens.`);
  }
  const file = resolve(template);
  const texts = await readTemplateFiles(file, onFile);
  if (flags.parameters !== undefined) onFile?.(flags.parameters);
  const parameters = await readParameters(flags.parameters, flags.parameter ?? []);
  return { name: flags.name ?? stackNameOf(file), region, file, texts, parameters, keep, strict, waitFull, warm };
}

/** `my_café.cfn.yaml` gives `my-cafe-cfn`. */
export function stackNameOf(file: string): string {
  const plain = basename(file)
    .replace(/\.[^.]*$/, '')
    .normalize('NFD')
    .replace(/\p{M}/gu, '');
  const name = (plain.match(/[A-Za-z\d]+/g) ?? []).join('-');
  return (/^[A-Za-z]/.test(name) ? name : `stack-${name}`).slice(0, 128).replace(/-$/, '');
}
