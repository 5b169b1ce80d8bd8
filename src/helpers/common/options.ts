/** Command lines are read by the rules of Python's optparse, which templates depend on down to its abbreviations. */

export interface Option {
  short?: string;
  /** The value's name in the help. An option without one is a switch. */
  value?: string;
  /** Says what is wrong with a value, if anything is. */
  check?: (value: string) => string | undefined;
  help: string;
}

export interface CommandLine<Name extends string> {
  /** A switch that was given has the empty string. */
  options: Partial<Record<Name, string>>;
  positionals: string[];
}

export class UsageError extends Error {}

export function parseCommandLine<Name extends string>(
  table: Record<Name, Option>,
  args: readonly string[],
): CommandLine<Name> {
  const names = Object.keys(table) as Name[];
  const parsed: CommandLine<Name> = { options: {}, positionals: [] };
  const rest = args.toReversed();
  const take = (name: Name, written: string, attached: string | undefined): void => {
    const option = table[name];
    if (!option.value && attached !== undefined) throw new UsageError(`${written} option does not take a value`);
    const value = option.value ? (attached ?? rest.pop()) : '';
    if (value === undefined) throw new UsageError(`${written} option requires 1 argument`);
    const problem = option.check?.(value);
    if (problem) throw new UsageError(`option ${written}: ${problem}`);
    parsed.options[name] = value;
  };
  for (let word = rest.pop(); word !== undefined && !('help' in parsed.options); word = rest.pop()) {
    if (word === '--') {
      parsed.positionals.push(...rest.splice(0).reverse());
    } else if (word.startsWith('--')) {
      const [written = '', attached] = word.split(/=(.*)/s);
      const name = longName(names, written);
      take(name, `--${name}`, attached);
    } else if (word.startsWith('-') && word !== '-') {
      for (let index = 1; index < word.length; index++) {
        const letter = word.charAt(index);
        const name = names.find((candidate) => table[candidate].short === letter);
        if (!name) throw new UsageError(`no such option: -${letter}`);
        take(name, `-${letter}`, (table[name].value && word.slice(index + 1)) || undefined);
        if (table[name].value) break;
      }
    } else {
      parsed.positionals.push(word);
    }
  }
  return parsed;
}

function longName<Name extends string>(names: Name[], written: string): Name {
  const prefix = written.slice(2);
  const matches = names.filter((name) => name.startsWith(prefix)).sort();
  const [first] = matches;
  if (first === undefined) throw new UsageError(`no such option: ${written}`);
  if (first === prefix || matches.length === 1) return first;
  throw new UsageError(`ambiguous option: ${written} (${matches.map((name) => `--${name}`).join(', ')}?)`);
}

/** Explains `-stack`, which is read as `-s tack`. */
export function singleDashHint(table: Record<string, Option>, args: readonly string[]): string | undefined {
  const word = args.find((arg) => Object.keys(table).some((name) => arg.split('=')[0] === `-${name}`))?.split('=')[0];
  return word && `${word} is read as ${word.slice(0, 2)} ${word.slice(2)}, as on AWS. Write -${word}.`;
}

export function optionsHelp(table: Record<string, Option>): string {
  const lines = Object.entries(table).map(([name, { short, value, help }]) => {
    const forms = `${short ? `-${short},` : '   '} --${name}${value ? `=${value}` : ''}`;
    return `  ${forms.padEnd(28)} ${help}\n`;
  });
  return `Options:\n${lines.join('')}`;
}
