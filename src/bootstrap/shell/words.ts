import type { Word, WordPart } from 'unbash';
import { hole, holesIn, variableHole } from '../text.ts';

/** The value of a variable, or undefined if it cannot be known. */
export type Lookup = (name: string) => string | undefined;

/** A word after expansion, with holes for what only the guest knows. */
export function expand(word: Word, lookup: Lookup): string {
  return word.parts ? word.parts.map((part) => expandPart(part, lookup, false)).join('') : word.value;
}

function expandPart(part: WordPart, lookup: Lookup, quoted: boolean): string {
  const variable = (name: string): string => {
    const value = lookup(name);
    // Unquoted, it would be several words or none.
    return value === undefined || (!quoted && /\s|^$/.test(value)) ? variableHole(name) : value;
  };
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return part.value;
    case 'DoubleQuoted':
      return part.parts.map((inner) => expandPart(inner, lookup, true)).join('');
    case 'SimpleExpansion':
      return variable(part.text.slice(1));
    case 'ParameterExpansion':
      return part.text === `\${${part.parameter}}` ? variable(part.parameter) : hole();
    default:
      return hole();
  }
}

export function unquotedHolesIn({ parts, value }: Word): string[] {
  return parts ? parts.flatMap((part) => (part.type === 'Literal' ? holesIn(part.value) : [])) : holesIn(value);
}

/** Programs that run their arguments as a command, and those of their options that take a value. */
const WRAPPERS = new Map([
  ['sudo', ['-u', '-g']],
  ['env', ['-u']],
  ['exec', []],
  ['nohup', []],
  ['timeout', ['-s', '-k']],
]);

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** How many words, such as `sudo -u web`, come before the real command. */
export function wrapperLength(words: string[]): number {
  let index = 0;
  for (let options; (options = WRAPPERS.get(baseName(words[index] ?? ''))); ) {
    index++;
    while (/^(-|\w+=|\d+[smh]?$)/.test(words[index] ?? '')) index += options.includes(words[index] ?? '') ? 2 : 1;
  }
  // AWS's helpers are Python scripts, and some templates name the interpreter.
  if (/^python[\d.]*$/.test(baseName(words[index] ?? '')) && baseName(words[index + 1] ?? '').startsWith('cfn-'))
    index++;
  return index < words.length ? index : 0;
}

export function isShell(program: string): boolean {
  return /^(ba|da)?sh$/.test(baseName(program));
}

/** Whether `-e` is on after the options of `set` or of a shell. */
export function errexitAfter(options: string[], before: boolean): boolean {
  return options.reduce((state, option, index) => {
    const sets = /^[-+][a-z]*e/i.test(option) || (/^[-+][a-z]*o$/i.test(option) && options[index + 1] === 'errexit');
    return sets ? option.startsWith('-') : state;
  }, before);
}

export function quote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
