import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { stemOfChecksFile } from '../../src/cli/testing/checks-file-name.ts';
import { emptyAccount } from '../../src/operations/assume/account.ts';
import { assumptionsFor } from '../../src/operations/assume/assumptions.ts';
import { uploadedAs } from '../../src/operations/assume/local-files.ts';
import type { DeployRequest } from '../../src/protocol/control/control.ts';
import type { GivenBucket } from '../../src/protocol/control/given.ts';

export interface Entry {
  /** From the folder. */
  path: string;
  file: string;
  text: string;
}

/** By their looks, so that one that cannot be parsed is still tried, and its refusal shown. */
export async function findTemplates(folder: string): Promise<Entry[]> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((each) => !each.isDirectory() && /\.(json|ya?ml|template)$/.test(each.name) && !stemOfChecksFile(each.name))
    .map((each) => resolve(join(each.parentPath, each.name)))
    .sort();
  const entries: Entry[] = [];
  for (const file of files) {
    const text = await readFile(file, 'utf8');
    if (/^\uFEFF?['"]?Resources['"]?\s*:|"Resources"\s*:\s*\{/m.test(text))
      entries.push({ path: relative(folder, file), file, text });
  }
  return entries;
}

/**
 * The buckets that hold the templates which a template nests from S3. `--assume` looks for them in its own repository,
 * and a folder of samples may have them in another, as it does a submodule's.
 */
export function nestedBuckets(request: DeployRequest, folder: Entry[]): GivenBucket[] {
  const { file, texts, name: stackName, region, parameters } = request;
  if (!texts[file]?.includes('TemplateURL')) return [];
  const find = (key: string, template: string): string | undefined =>
    uploadedAs(key, template) ??
    folder.find((each) => each.file !== template && endingOf(each.file) === endingOf(key))?.file;
  const subject = { file, texts, uploadedAs: find, stackName, region, parameters, boot: false };
  return assumptionsFor(subject, emptyAccount()).given.buckets.filter(({ objects }) => objects.length > 0);
}

/** A file's name with its folder's. */
function endingOf(path: string): string {
  return path.split('/').slice(-2).join('/');
}
