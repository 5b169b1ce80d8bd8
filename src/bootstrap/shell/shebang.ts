import type { Effort } from '../effort.ts';
import type { Text } from '../text.ts';
import { readScript } from './read-script.ts';
import type { Script } from './script.ts';
import { baseName, errexitAfter, isShell } from './words.ts';

/** Linux passes all that follows the interpreter as one argument. */
export function shebangOf(text: string): { interpreter: string; argument: string } | undefined {
  const [, interpreter, argument = ''] = /^#![ \t]*(\S+)(.*)/.exec(text) ?? [];
  return interpreter === undefined ? undefined : { interpreter, argument: argument.trim() };
}

const PROGRAMS = new WeakMap<Text, Script | undefined>();

/** Reads a program as shell, or gives undefined if its `#!` line names another language. */
export function readProgram(text: Text, effort: Effort): Script | undefined {
  if (!PROGRAMS.has(text)) PROGRAMS.set(text, readByShebang(text, effort));
  return PROGRAMS.get(text);
}

function readByShebang(text: Text, effort: Effort): Script | undefined {
  const { interpreter = 'sh', argument = '' } = shebangOf(text.value.trimStart()) ?? {};
  const words = argument.split(/\s+/).filter((word) => word !== '-S');
  const language = baseName(interpreter) === 'env' ? words.shift() : interpreter;
  return isShell(language ?? '') ? readScript(text, effort, errexitAfter(words, false)) : undefined;
}
