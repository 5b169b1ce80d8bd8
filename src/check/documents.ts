import { findAwsDocument } from '../bootstrap/aws-documents.ts';
import type { Boot } from '../bootstrap/boot.ts';
import { ASSOCIATION, DOCUMENT, PLACEHOLDER, parseContent, RUN_SHELL_SCRIPT, stepsIn } from '../bootstrap/documents.ts';
import { followBoot, type Surroundings } from '../bootstrap/follow-boot.ts';
import { holesIn, isKnown, joinTexts, sliceText, type Text, textAt, variableHole } from '../bootstrap/text.ts';
import { computed, memberAt, placeOf, type Traced } from '../bootstrap/traced.ts';
import type { JsonObject } from '../lib/json.ts';
import { objectOf } from '../template/values.ts';
import type { Stack } from './stack.ts';

// This file finds the scripts in a template's Command documents and associations, and follows each as a boot.

/** A Command document's content. Where the template gives it as text, every part of it is placed at that text. */
export function contentOf(stack: Stack, logicalId: string): Traced | undefined {
  const type = stack.valueAt(logicalId, 'Properties', 'DocumentType')?.json ?? 'Command';
  const content = stack.valueAt(logicalId, 'Properties', 'Content');
  if (stack.typeOf(logicalId) !== DOCUMENT || type !== 'Command' || !content) return undefined;
  const parsed = content.members ? undefined : parseContent(content.json);
  return content.members ? content : parsed && computed(parsed, content.path);
}

/** The document that an association names: the logical id of one in the template, or the content of one of AWS's. */
export function documentNamedBy(
  stack: Stack,
  association: string,
): { logicalId?: string; content: JsonObject } | undefined {
  const name = stack.valueAt(association, 'Properties', 'Name')?.text?.value ?? '';
  const logicalId = isKnown(name)
    ? stack.ofType(DOCUMENT).find((each) => stack.textAt(each, 'Properties', 'Name') === name)
    : holesIn(name)[0];
  const content = logicalId === undefined ? findAwsDocument(name) : contentOf(stack, logicalId)?.json;
  return content === undefined ? undefined : { logicalId, content: objectOf(content) };
}

export interface DocumentScript {
  name: string;
  text: Text;
  /** A precondition, or its own `onFailure`, keeps its failure from being sure to fail the document. */
  isOptional: boolean;
}

/** The steps of a document, or the commands that an association passes. A step that is no script has no text. */
export function scriptsOf(stack: Stack, logicalId: string): DocumentScript[] {
  if (stack.typeOf(logicalId) === ASSOCIATION) {
    const isShell = stack.textAt(logicalId, 'Properties', 'Name') === 'AWS-RunShellScript';
    const commands = isShell && stack.valueAt(logicalId, 'Properties', 'Parameters', 'commands');
    return commands ? [{ name: RUN_SHELL_SCRIPT, text: linesOf(commands), isOptional: false }] : [];
  }
  const content = contentOf(stack, logicalId);
  if (!content) return [];
  const declared = objectOf(objectOf(content.json).parameters);
  return stepsIn(objectOf(content.json)).map(({ name, action, inputs, precondition, path, inputsPath }) => {
    const members = memberAt(content, inputsPath)?.members;
    const commands =
      action === RUN_SHELL_SCRIPT ? (members?.get('runCommand') ?? members?.get('RunCommand')) : undefined;
    const text = commands ? withHoles(linesOf(commands), declared) : textAt('', placeOf(content, path));
    return { name, text, isOptional: precondition !== undefined || inputs.onFailure === 'successAndExit' };
  });
}

function linesOf(commands: Traced): Text {
  const lines = commands.members ? [...commands.members.values()] : [commands];
  return joinTexts(
    lines.flatMap((line) => [line.text ?? textAt(variableHole(''), line), textAt('\n', line)]),
    commands,
  );
}

/** A document's parameter is as unknown as a shell's variable. */
function withHoles(text: Text, declared: JsonObject): Text {
  const parts: Text[] = [];
  let start = 0;
  for (const { 0: written, 1: name = '', index } of text.value.matchAll(PLACEHOLDER)) {
    if (!Object.hasOwn(declared, name)) continue;
    parts.push(sliceText(text, start, index), textAt(variableHole(name), text.placeAt(index)));
    start = index + written.length;
  }
  return joinTexts([...parts, sliceText(text, start)], text.placeAt(0));
}

/** Follows each document and association that has scripts. Only a document that an association runs can be decisive. */
export function followDocuments(stack: Stack, surroundings: Surroundings): Map<string, Boot> {
  const associations = stack.ofType(ASSOCIATION);
  const run = new Set([...associations, ...associations.map((each) => documentNamedBy(stack, each)?.logicalId)]);
  const boots = new Map<string, Boot>();
  for (const logicalId of [...stack.ofType(DOCUMENT), ...associations]) {
    const steps = scriptsOf(stack, logicalId).map(({ name, text, isOptional }) => ({
      name,
      text,
      reach: run.has(logicalId) && !isOptional ? ('decisive' as const) : ('possible' as const),
    }));
    if (steps.length > 0) boots.set(logicalId, followBoot(logicalId, undefined, surroundings, steps));
  }
  return boots;
}
