import type { Field } from '../field.ts';
import type { Command, CommandAction, CommandLine } from '../model.ts';
import { isTruthy, type Mapping } from '../value.ts';

const KEYS = ['command', 'env', 'cwd', 'test', 'ignoreErrors', 'waitAfterCompletion', 'defaults', 'runas'];

export function readCommandAction(field: Field): CommandAction {
  const defaults = field.get('defaults').given;
  const command = defaults ? { defaults: readLine(defaults), attributes: field.mapping() } : readCommand(field);
  return { kind: 'command', name: field.name, command };
}

export function readCommand(field: Field): Command {
  field.ignoreOtherKeys(KEYS);
  const command = field.get('command');
  if (!command.isPresent)
    throw field.error(`${field.name} does not specify the 'command' attribute, which is required`);
  const test = field.get('test').given;
  const variables = field.get('env').given?.members();
  return {
    line: asUser(field.get('runas'), readLine(command)),
    test: test && readLine(test),
    env: variables && Object.fromEntries(variables.map((variable) => [variable.name, variable.text()])),
    cwd: field.get('cwd').given?.text(),
    ignoreErrors: isTruthy(field.get('ignoreErrors').value),
  };
}

/** A command's own attributes win over what its `defaults` command printed, and the two `env` maps are merged. */
export function withDefaults(attributes: Mapping, defaults: Mapping): Mapping {
  const merged = new Map([...defaults, ...attributes]);
  const [own, inherited] = [attributes.get('env'), defaults.get('env')];
  if (own instanceof Map && inherited instanceof Map) merged.set('env', new Map([...inherited, ...own]));
  return merged;
}

function readLine(field: Field): CommandLine {
  if (!Array.isArray(field.value)) return field.text();
  if (!field.given) throw field.error(`${field.name} is an empty list`, 'Name a program.');
  return field.items().map((item) => item.text());
}

/**
 * Wraps a command in `su`. It adds no quotes, because templates that use `runas` supply those that AWS's script leaves
 * out.
 */
function asUser(runas: Field, line: CommandLine): CommandLine {
  const user = runas.given?.text();
  if (user === undefined) return line;
  if (typeof line === 'string' ? /^[^'"\s]+\s+\S/.test(line) : line.length > 1) {
    runas.ignore('With runas only the first word is the command, as on AWS. Put the whole command in quotes.');
  }
  return typeof line === 'string' ? `su ${user} -c ${line}` : ['su', user, '-c', ...line];
}
