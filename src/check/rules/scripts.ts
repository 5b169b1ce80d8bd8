import { type Boot, callsOf, type Reach } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import type { Script } from '../../bootstrap/shell/script.ts';
import { shebangOf } from '../../bootstrap/shell/shebang.ts';
import { baseName, isShell } from '../../bootstrap/shell/words.ts';
import { isKnown, shown, type Text, withoutHoles } from '../../bootstrap/text.ts';
import type { Traced } from '../../bootstrap/traced.ts';
import { asCloudInitWrites, type Part } from '../../bootstrap/user-data.ts';
import { warning } from '../finding.ts';
import { isBase64, type Machines, userDataOf } from '../machines.ts';

/** Matches a shell's path with letters or a folder left out, or with the next word run into it. */
const MISTYPED_SHELL = /^(\/usr)?\/bin\/(bsh|bas|bah|bahs|bash(?!\d).+|sh[-#].*)$|^\/(usr\/)?(bash|sh|env)$/;

/** User data and scripts that cannot be started or read. */
export function scriptFaults({ boots }: Machines): Fault[] {
  return [...boots.values()].flatMap((boot) => [
    ...boot.parts.flatMap(partFaults),
    ...[...boot.scripts].flatMap(([script, reach]) => syntaxFaults(script, reach)),
    ...fileFaults(boot),
  ]);
}

function partFaults(part: Part): Fault[] {
  const { format, text } = part;
  if (format === 'cloud-config') return part.faults;
  if (format === 'script' && text.value.startsWith('#!')) return startFaults(asCloudInitWrites(text), true);
  if (format === 'script') {
    const message =
      'A script must begin with #!, with no blank line or space before it, or cloud-init cannot start it.';
    return [warning('user-data-format', text.placeAt(0), message)];
  }
  if (format !== 'ignored') return [];
  const start = text.value.startsWith('\uFEFF')
    ? 'it starts with a byte-order mark'
    : 'it does not start with #! or #cloud-config';
  return [warning('user-data-format', text.placeAt(0), `cloud-init does not run this user data: ${start}.`)];
}

/** What stops Linux from starting a script, or the shell from reading its lines. */
function startFaults(text: Text, certain: boolean): Fault[] {
  const { interpreter = '', argument = '' } = shebangOf(text.value) ?? {};
  const place = text.placeAt(0);
  const isEnv = baseName(interpreter) === 'env' && !argument.startsWith('-');
  const carriageReturn = text.value.search(/\r$/m);
  if (carriageReturn >= 0 && (isShell(interpreter) || /^#!.*\r/.test(text.value))) {
    const message = 'This line ends in a carriage return, which becomes part of its last word. Write \\n alone.';
    return [{ rule: 'line-ends', place: text.placeAt(Math.max(0, carriageReturn - 1)), message }];
  }
  if (isKnown(interpreter) && MISTYPED_SHELL.test(interpreter)) {
    const message = `There is no ${interpreter}, so the script does not start. Write #!/bin/bash, and end it with a space or a line break.`;
    return [{ rule: 'shebang', place, message, certain }];
  }
  if (!(isShell(interpreter) || isEnv) || !/\s/.test(argument) || !isKnown(argument.split(/\s/, 1)[0] ?? '')) return [];
  const cure = /^\S+( +(-\w+|pipefail))+$/.test(argument)
    ? 'Give the options to set, on the next line.'
    : 'Is a line break missing?';
  const message = `Linux passes all that follows ${interpreter} as one argument, so the script does not start. ${cure}`;
  return [{ rule: 'shebang', place, message, certain }];
}

function syntaxFaults({ text, syntaxError, unclosedDocuments }: Script, reach: Reach): Fault[] {
  // Mustache and whole lines that are filled in later may complete the syntax.
  if (/\{\{(?!resolve:)|^[ \t]*\uE000[^\uE000\uE001]*\uE001[ \t]*$/m.test(text.value)) return [];
  const unclosed = unclosedDocuments.map(({ delimiter, place }) =>
    warning(
      'shell-syntax',
      place,
      `This here-document takes in the rest of the script: no line is exactly ${shown(delimiter)}.`,
    ),
  );
  if (!syntaxError) return unclosed;
  const { message, place, reached } = syntaxError;
  const certain = reach === 'decisive' && reached;
  return [
    { rule: 'shell-syntax', place, message: `The shell cannot read this: ${shown(message)}.`, certain },
    ...unclosed,
  ];
}

function fileFaults(boot: Boot): Fault[] {
  return callsOf(boot).flatMap(({ call, runs, reach }) => {
    if (!runs || isShell(call.program) || call.program === 'source' || call.program === '.') return [];
    const certain = reach === 'decisive';
    const message = `${runs.path} cannot be run: Init gives it no mode that allows that. Set its mode to "000755".`;
    const denied = runs.unexecutable
      ? [{ rule: 'not-executable', place: call.place, message, certain: certain && runs.unexecutable === 'always' }]
      : [];
    return [...denied, ...startFaults(runs.text, certain)];
  });
}

const MOST_USER_DATA_BYTES = 16_384;

/** User data that EC2 refuses. */
export function encodingFaults({ stack, boots }: Machines): Fault[] {
  return [...boots.keys()].flatMap((logicalId) => encodingFaultsOf(userDataOf(stack, logicalId)));
}

function encodingFaultsOf(userData: Traced | undefined): Fault[] {
  if (!userData?.text) return [];
  const refuse = (message: string): Fault[] => [
    { rule: 'user-data-encoding', place: userData, message, certain: true },
  ];
  if (!userData.decoded && !isBase64(withoutHoles(userData.text.value).replace(/\{\{[^{}]*\}\}/g, ''))) {
    return refuse('EC2 takes user data only in base64. Put it in Fn::Base64.');
  }
  const bytes = Buffer.byteLength(withoutHoles(userData.decoded?.value ?? ''));
  return bytes > MOST_USER_DATA_BYTES
    ? refuse(`This is ${bytes} bytes or more, and EC2 takes ${MOST_USER_DATA_BYTES}. Move files into Init.`)
    : [];
}
