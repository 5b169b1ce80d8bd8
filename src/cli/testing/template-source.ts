import { existsSync } from 'node:fs';
import { parse, resolve } from 'node:path';
import type { Template } from '../../template/model.ts';
import { parseTemplate } from '../../template/parse.ts';
import { readTemplateFiles } from '../input/template-files.ts';
import { shortest } from '../render/outcome.ts';
import { UsageError } from '../usage-error.ts';
import { type ChecksFile, readChecksFile } from './checks-file.ts';
import { CHECKS_ENDINGS, stemOfChecksFile } from './checks-file-name.ts';
import { type Links, linksOf, type StackInputs, unlessFaulty } from './stack-links.ts';

export const TEMPLATE_ENDINGS = ['.yaml', '.yml', '.json', '.template'];

/** A template with the files that it nests, and the checks file beside it. */
export interface Source extends ChecksFile {
  file: string;
  texts: Record<string, string>;
  /** This is absent if the template cannot be parsed. */
  template?: Template;
  hasChecks: boolean;
  links(inputs: StackInputs): Links;
}

/** Reads each template once, however many cases need it. */
export class Sources {
  private readonly byFile = new Map<string, Promise<Source>>();

  /** `path` names a template or its checks file. */
  read(path: string): Promise<Source> {
    const { file, checks } = pairOf(resolve(path));
    const source = this.byFile.get(file) ?? readSource(file, checks);
    this.byFile.set(file, source);
    return source;
  }
}

async function readSource(file: string, checks: string | undefined): Promise<Source> {
  const texts = await readTemplateFiles(file);
  const known = new Map<string, Links>();
  let template: Template | undefined;
  return {
    ...(await readChecksFile(checks)),
    file,
    texts,
    get template() {
      return (template ??= unlessFaulty(() => parseTemplate(texts[file] ?? '')));
    },
    hasChecks: checks !== undefined,
    links(inputs) {
      const key = JSON.stringify(inputs);
      const links = known.get(key) ?? linksOf(file, texts, inputs);
      known.set(key, links);
      return links;
    },
  };
}

function pairOf(file: string): { file: string; checks: string | undefined } {
  const stem = stemOfChecksFile(file);
  if (stem === undefined) return { file, checks: checksBeside(file) };
  const template = sibling(stem, TEMPLATE_ENDINGS);
  if (template) return { file: template, checks: file };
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
