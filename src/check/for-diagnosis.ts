// What a failed deployment's diagnosis asks of its template.
import type { Text } from '../bootstrap/text.ts';
import { type Position, TemplateError } from '../template/diagnostic.ts';
import { parseTemplate } from '../template/parse.ts';
import { sourceMapOf } from '../template/source-map.ts';
import { bootstrapFaults } from './bootstrap-faults.ts';
import { branchesOf } from './branches.ts';
import { scriptsOf } from './documents.ts';
import { type Finding, findingOf, inOrder } from './finding.ts';
import { bootOf, decode, launchSourceOf, machinesOf, userDataOf } from './machines.ts';
import { Stack } from './stack.ts';
import { type Inputs, scopeOf, withDefaults, withoutSecrets } from './unknowns.ts';

/** Where a line of the rendered user data, counted from 1, was written. `logicalId` may be an instance or a group. */
export function userDataPosition(
  templateText: string,
  logicalId: string,
  scriptLine: number,
  inputs: Inputs,
): Position | undefined {
  return withStack(templateText, inputs, (stack) => {
    const text = decode(userDataOf(stack, launchSourceOf(stack, logicalId) ?? logicalId));
    return text && positionOfLine(templateText, text, scriptLine);
  });
}

/** A function's inline code, and where each of its lines was written. SAM's property for it is InlineCode. */
export function inlineCodeOf(
  templateText: string,
  logicalId: string,
  inputs: Inputs,
): { source: string; positionOf(line: number): Position | undefined } | undefined {
  return withStack(templateText, inputs, (stack) => {
    const { text } =
      stack.valueAt(logicalId, 'Properties', 'Code', 'ZipFile') ??
      stack.valueAt(logicalId, 'Properties', 'InlineCode') ??
      {};
    return text && { source: text.value, positionOf: (line) => positionOfLine(templateText, text, line) };
  });
}

/** Where a line of a document's step, as it ran, was written. `logicalId` may be an association that passes commands. */
export function documentPosition(
  templateText: string,
  logicalId: string,
  step: string,
  ran: { text: string; line: number },
  inputs: Inputs,
): Position | undefined {
  return withStack(templateText, inputs, (stack) => {
    const text = scriptsOf(stack, logicalId).find(({ name }) => name === step)?.text;
    if (!text) return undefined;
    const [written, lines] = [text.value.split('\n'), ran.text.split('\n')];
    const wanted = lines[ran.line - 1] ?? '';
    // A parameter's value may be several lines.
    const position = positionOfLine(
      templateText,
      text,
      written.length === lines.length ? ran.line : written.indexOf(wanted) + 1,
    );
    if (stack.valueAt(logicalId, 'Properties', 'Content')?.text === undefined) return position;
    // Content that is a text has no places of its own, so the line is looked for.
    const source = templateText.split(/\r\n?|\n/);
    const index = source.findIndex((each, at) => at + 1 >= (position?.line ?? 0) && each.includes(wanted.trim()));
    return index < 0 ? position : { line: index + 1, column: (source[index] ?? '').indexOf(wanted.trim()) + 1 };
  });
}

function positionOfLine(templateText: string, text: Text, number: number): Position | undefined {
  const lines = text.value.split('\n');
  const line = lines[number - 1];
  if (line === undefined) return undefined;
  const start = lines.slice(0, number - 1).reduce((sum, { length }) => sum + length + 1, 0);
  return sourceMapOf(templateText).positionOf(text.placeAt(start + Math.max(0, line.search(/\S/))));
}

/** The findings in a resource, in its launch template or configuration, and in each Init that it runs. */
export function bootstrapFindings(templateText: string, logicalId: string, inputs: Inputs): Finding[] {
  const findings = withStack(templateText, inputs, ({ template, scope, inputs: all }) => {
    const machines = machinesOf(new Stack(template, withoutSecrets(template, all), scope.conditions));
    const boot = bootOf(machines, logicalId);
    const concerned = new Set([
      logicalId,
      boot?.logicalId,
      ...[...(boot?.inits.keys() ?? [])].map((init) => init.logicalId),
    ]);
    const source = sourceMapOf(templateText);
    return bootstrapFaults(machines, source)
      .filter(({ place }) => concerned.has(String(place.path[1])))
      .map((fault) => findingOf(fault, source));
  });
  return inOrder(findings ?? []);
}

/** Transforms are left unexpanded, so that places are those of the text. */
function withStack<T>(text: string, given: Inputs, read: (stack: Stack) => T): T | undefined {
  try {
    const template = parseTemplate(text);
    const inputs = withDefaults(template, given);
    const [branch = new Map()] = branchesOf(scopeOf(template, inputs));
    return read(new Stack(template, inputs, branch));
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}
