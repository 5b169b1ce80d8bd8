import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { draftChecks } from '../../operations/assume/checks-draft.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import type { Template } from '../../template/model.ts';
import { parseTemplate } from '../../template/parse.ts';
import { offer } from '../../template/suggest.ts';
import { assumeRegion, type DeployFlags, readDeployRequest } from '../input/deploy-request.ts';
import { checksFileText } from '../render/checks-file.ts';
import { shortest } from '../render/outcome.ts';
import { plain, styled } from '../render/text.ts';
import { CHECKS_ENDINGS } from '../testing/checks-file-name.ts';
import { exportsOf, neededTemplates } from '../testing/needs.ts';
import { UsageError } from '../usage-error.ts';

export async function init(
  template: string,
  flags: DeployFlags & { boot: boolean },
  isAnyRegion: boolean,
): Promise<void> {
  const request = await readDeployRequest(template, flags);
  if (isAnyRegion) await assumeRegion(request);
  const { file, region } = request;
  const names = CHECKS_ENDINGS.map((ending) => join(parse(file).dir, parse(file).name + ending));
  const existing = names.find((name) => existsSync(name));
  if (existing)
    throw new UsageError(`${shortest(existing)} exists already, and is left as it is. Move it away to start afresh.`);
  const declared = parametersOf(request.texts[file] ?? '', template);
  for (const name of Object.keys(request.parameters)) {
    if (!declared.has(name))
      throw new UsageError(`The template declares no parameter ${name}.${offer(name, [...declared.keys()])}`);
    if (declared.get(name)?.noEcho)
      throw new UsageError(
        `${name} is a secret, and the file is meant to be committed. Leave it out, and it is made up.`,
      );
  }

  const { stacks, parameters } = await neededTemplates(file, region, request.parameters);
  const exported = stacks.flatMap(exportsOf);
  const draft = draftChecks({ ...request, parameters }, { exported, boot: flags.boot });
  const needs = stacks.map(({ source, name, need }) => ({
    template: source.file,
    name,
    parameters: need.parameters,
  }));
  await writeFile(names[0]!, checksFileText(request, draft, needs), { flag: 'wx' });
  for (const each of draft.withheld) console.error(`${styled('yellow', 'warning:')} ${plain(each)}`);
  console.log(
    `Wrote ${shortest(names[0]!)}. Look it over, and run \`stackyard test ${template}${flags.boot ? '' : ' --no-boot'}\`.`,
  );
}

function parametersOf(text: string, template: string): Template['parameters'] {
  try {
    return parseTemplate(text).parameters;
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new Error(`${error.diagnostics[0].explanation} \`stackyard check ${template}\` shows where.`, {
      cause: error,
    });
  }
}
