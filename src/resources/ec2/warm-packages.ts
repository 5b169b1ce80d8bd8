import type { WarmPackage } from '../../compute/compute.ts';
import { expandConfigSet, readInit } from '../../init/init.ts';
import { InitError, type Step } from '../../init/model.ts';
import { type Mapping, valueOf } from '../../init/value.ts';
import type { JsonObject } from '../../protocol/json.ts';

/** Not an option, a URL, a file, a pattern or a group: the download runs outside any guest. */
const PLAIN_NAME = /^(?!.*\.(rpm|deb)$)[a-z\d]([\w.+-]*[\w+])?$/i;

/**
 * The system packages, of any version, that the user data's calls of cfn-init will ask for. `metadataOf` gives the
 * Metadata of a resource of the stack. What is missed here is only slower.
 */
export function warmPackages(
  { userData = '' }: { userData?: string },
  metadataOf: (logicalId: string) => JsonObject | undefined,
): WarmPackage[] {
  const calls = Buffer.from(userData, 'base64')
    .toString()
    .replace(/\\\r?\n/g, ' ')
    .split('\n')
    .flatMap((line) => (/^\s*#/.test(line) ? [] : (line.match(/cfn-init[\s"'][^;&|]*/g) ?? [])));
  const steps = calls.flatMap((call) => {
    const metadata = metadataOf(optionOf(call, 'r', 'res') ?? '');
    return metadata ? stepsOf(metadata, (optionOf(call, 'c', 'con') ?? 'default').split(',')) : [];
  });
  const packages = steps.flatMap(({ action }) => {
    if (action.kind !== 'packages' || (action.manager !== 'yum' && action.manager !== 'apt')) return [];
    return action.packages
      .filter(({ name, versions }) => versions.length === 0 && PLAIN_NAME.test(name))
      .map(({ name }): WarmPackage => `${action.manager as 'yum' | 'apt'}:${name}`);
  });
  return [...new Set(packages)].sort();
}

/** A long option may be shortened as far as `prefix`. */
function optionOf(call: string, short: string, prefix: string): string | undefined {
  return new RegExp(String.raw`[\s"'](?:-${short}|--${prefix}[a-z]*)[\s"',=]*([^\s"']+)`).exec(call)?.[1];
}

function stepsOf(metadata: JsonObject, configSets: string[]): Step[] {
  try {
    const init = readInit(valueOf(metadata) as Mapping);
    const configs = new Set(configSets.flatMap((name) => expandConfigSet(init, name)));
    return [...configs].flatMap(({ sections }) => sections.get('packages') ?? []);
  } catch (error) {
    if (error instanceof InitError) return [];
    throw error;
  }
}
