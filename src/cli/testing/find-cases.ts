import { existsSync } from 'node:fs';
import { parse, resolve } from 'node:path';
import type { DeployRequest } from '../../protocol/control.ts';
import { type DeployFlags, readDeployRequest } from '../deploy-request.ts';
import { shortest } from '../render/outcome.ts';
import { UsageError } from '../usage-error.ts';
import { type Case, readCases } from './checks-file.ts';
import { CHECKS_ENDINGS, stemOfChecksFile } from './checks-name.ts';

export interface PlannedCase extends Case {
  /** The template's path, and the case's name if it has one. */
  title: string;
  request: DeployRequest;
}

const TEMPLATE_ENDINGS = ['.yaml', '.yml', '.json', '.template'];

/** Reads everything first, so that a slip in the last file does not wait for the first to deploy. */
export async function findCases(files: string[], flags: DeployFlags): Promise<PlannedCase[]> {
  // A shell's `*.yaml` names both files of a pair.
  const pairs = new Map(files.map((file) => pairOf(resolve(file))).map((pair) => [JSON.stringify(pair), pair]));
  const planned: PlannedCase[] = [];
  for (const { template, checks } of pairs.values()) {
    const request = await readDeployRequest(template, flags);
    for (const each of await readCases(checks)) {
      const title = shortest(template) + (each.name === undefined ? '' : ` (${each.name})`);
      planned.push({ ...each, title, request: { ...request, parameters: each.parameters } });
    }
  }
  return planned;
}

function pairOf(file: string): { template: string; checks: string | undefined } {
  const stem = stemOfChecksFile(file);
  if (stem === undefined) return { template: file, checks: checksBeside(file) };
  const template = sibling(stem, TEMPLATE_ENDINGS);
  if (template) return { template, checks: file };
  throw new UsageError(
    `${shortest(file)} has no template beside it: there is no ${shortest(stem)} with ${TEMPLATE_ENDINGS.join(', ')}.`,
  );
}

/** A checks file that is passed over for a slip in its name would let the template pass unchecked. */
function checksBeside(template: string): string | undefined {
  const stem = resolve(parse(template).dir, parse(template).name);
  const checks = sibling(stem, CHECKS_ENDINGS);
  const misnamed = checks
    ? undefined
    : (sibling(stem, ['.tests.yaml', '.tests.yml']) ?? sibling(template, CHECKS_ENDINGS));
  if (misnamed) throw new UsageError(`${shortest(misnamed)} would not be read. Name it ${shortest(stem)}.test.yaml.`);
  return checks;
}

function sibling(stem: string, endings: string[]): string | undefined {
  const found = endings.map((ending) => stem + ending).filter((file) => existsSync(file));
  if (found.length > 1) throw new UsageError(`Either of ${found.map(shortest).join(' and ')} could be meant.`);
  return found[0];
}
