import { resolve } from 'node:path';
import { RULES } from '../../check/catalogue.ts';
import { checkTemplate, merged } from '../../check/check.ts';
import type { FileFinding } from '../../check/finding.ts';
import { messageOf } from '../../lib/host-error.ts';
import { didYouMean } from '../../template/suggest.ts';
import { readParameters } from '../input/parameters.ts';
import { readTemplateFiles } from '../input/template-files.ts';
import { CheckNotes } from '../render/check-notes.ts';
import { checkReport } from '../render/findings.ts';
import { shortest } from '../render/outcome.ts';
import { sarifOf } from '../render/sarif.ts';
import { stemOfChecksFile } from '../testing/checks-file-name.ts';
import { UsageError } from '../usage-error.ts';

interface CheckFlags {
  format: 'text' | 'json' | 'sarif';
  ignore?: string[];
  parameter?: string[];
  parameters?: string;
  region?: string;
}

export async function check(templates: string[], flags: CheckFlags): Promise<void> {
  const ignored = ignoredRules(flags.ignore ?? []);
  const inputs = { parameters: await readParameters(flags.parameters, flags.parameter ?? []), region: flags.region };
  const texts: Record<string, string> = {};
  const found: FileFinding[][] = [];
  const notes = new CheckNotes();
  for (const file of withoutChecksFiles(templates.map((template) => resolve(template)))) {
    const unreadable = await readTemplateFiles(file).then(
      (read) => void Object.assign(texts, read),
      (error: unknown): FileFinding[] => {
        if (error instanceof UsageError) throw error;
        texts[file] = '';
        return [{ file, line: 1, column: 1, severity: 'error', rule: 'syntax', message: messageOf(error) }];
      },
    );
    found.push(unreadable ?? checkTemplate(file, texts, inputs, notes.add));
  }
  const findings = merged(found.flat()).filter(({ rule }) => !ignored.includes(rule));
  const typed = new Map(templates.map((template) => [resolve(template), template]));
  const nameOf = (file: string): string => typed.get(file) ?? shortest(file);
  if (flags.format === 'text') console.log(checkReport(findings, texts, nameOf, notes.lines(nameOf)));
  else {
    const value =
      flags.format === 'sarif' ? sarifOf(findings) : findings.map((each) => ({ ...each, file: nameOf(each.file) }));
    console.log(JSON.stringify(value, null, 2));
  }
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
}

/** A shell's `*.yaml` also names the checks file beside each template. */
function withoutChecksFiles(files: string[]): Set<string> {
  const stems = new Set(files.map((file) => file.replace(/\.\w+$/, '')));
  return new Set(files.filter((file) => !stems.has(stemOfChecksFile(file) ?? '')));
}

function ignoredRules(given: string[]): string[] {
  const names = given.flatMap((list) => list.split(',')).map((name) => name.trim());
  const unknown = names.find((name) => !RULES.has(name));
  if (unknown !== undefined) throw new UsageError(`There is no rule "${unknown}".${didYouMean(unknown, RULES.keys())}`);
  return names;
}
