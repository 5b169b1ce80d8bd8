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
}

/** Reads a template, the files it refers to and its parameters. */
export async function readDeployRequest(template: string, flags: DeployFlags): Promise<DeployRequest> {
  const { region, keep = false, strict = false, waitFull = false } = flags;
  if (!/^[a-z\d][a-z\d-]{0,62}$/i.test(region)) {
    throw new UsageError(`"${region}" is no region name: use letters, digits and hyphens.`);
  }
  const file = resolve(template);
  const texts = await readTemplateFiles(file);
  const parameters = await readParameters(flags.parameters, flags.parameter ?? []);
  return { name: flags.name ?? stackNameOf(file), region, file, texts, parameters, keep, strict, waitFull };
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
