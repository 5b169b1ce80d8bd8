// Configurations that a bootstrap hands to the CloudWatch agent, and that the agent refuses or skips.
import { posix } from 'node:path';
import { findNodeAtLocation, type ParseError, parseTree } from 'jsonc-parser';
import { type Boot, type CallEvent, callsOf } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { hole, isKnown, shown, type Text, textAt } from '../../bootstrap/text.ts';
import { refusalsOf } from '../../helpers/cloudwatch/refusals.ts';
import { exceedsLimits, JSON_LIMITS, parseJsonObject } from '../../lib/json-text.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';
import type { Stack } from '../stack.ts';

const RULE = 'cloudwatch-agent';
const CONTROL = 'amazon-cloudwatch-agent-ctl';
const MOST_FAULTS = 10;

export function cloudWatchAgentFaults({ stack, boots }: Machines): Fault[] {
  return [...boots.values()].flatMap((boot) => faultsOf(stack, boot));
}

/** The SSM parameters from which bootstraps take the agent's configuration, where their names are known. */
export function agentParameters({ boots }: Machines): string[] {
  const words = [...boots.values()]
    .flatMap(callsOf)
    .flatMap(({ call }) => (call.program === CONTROL ? call.words : []));
  return words.flatMap((word) => /^ssm:([\w./-]+)$/.exec(word)?.[1] ?? []);
}

function faultsOf(stack: Stack, { timeline, parts }: Boot): Fault[] {
  const written = parts.flatMap((part) => (part.format === 'cloud-config' ? part.config.files : []));
  const files = new Map(written.map(({ path, text }) => [path, text]));
  const faults: Fault[] = [];
  for (const event of timeline) {
    if (event.kind === 'step' && event.step.action.kind === 'file') {
      files.set(event.step.action.name, event.init.contentOf(event.step));
    } else if (event.kind === 'call' && event.call.program === CONTROL)
      faults.push(...faultsOfCall(stack, event, files));
    else if (event.kind === 'call') noteWrites(event, files);
  }
  return faults;
}

/** Keeps what `cat`, `tee` and `echo` write, and forgets a file that any other call may have changed. */
function noteWrites({ call, script, folder = '/' }: CallEvent, files: Map<string, Text>): void {
  const { program, words, writes, input, literals } = call;
  const target = program === 'tee' ? words.at(-1) : writes[0];
  const isNew = target !== undefined && !files.has(target) && !script.text.value.match(/>>\s*\S*json|tee -a/);
  if (!/^(chmod|chown|cat)$/.test(program)) for (const word of words) files.delete(posix.resolve(folder, word));
  for (const path of writes) files.delete(posix.resolve(folder, path));
  const echoed = program === 'echo' && words.length === 2 && literals.includes(words[1]!) ? words[1] : undefined;
  const text = /^(cat|tee)$/.test(program) ? input : echoed ? textAt(echoed, call.placeOfWord(1)) : undefined;
  if (isNew && text && !call.conditional) files.set(posix.resolve(folder, target), text);
}

function faultsOfCall(stack: Stack, { call, reach, folder = '/' }: CallEvent, files: Map<string, Text>): Fault[] {
  const option = (flag: string): string => call.words.find((_, index) => call.words[index - 1] === flag) ?? '';
  const location = option('-c');
  // What is appended may be completed by another file.
  if (option('-a') !== 'fetch-config') return [];
  const certain = reach === 'decisive';
  if (location.startsWith('/') && !location.includes(':')) {
    return [
      {
        rule: RULE,
        place: call.place,
        certain,
        message: `${CONTROL} refuses a bare path. Write file:${shown(location)}.`,
      },
    ];
  }
  const [, kind, name = ''] = /^(file|ssm):(.*)/.exec(location) ?? [];
  const text = kind === 'ssm' ? parameterValue(stack, name) : kind && files.get(posix.resolve(folder, name));
  return text ? faultsOfText(text, certain) : [];
}

function parameterValue(stack: Stack, name: string): Text | undefined {
  const property = (logicalId: string, key: string): Text | undefined =>
    stack.valueAt(logicalId, 'Properties', key)?.text;
  const logicalId = [...stack.resources.keys()].find(
    (id) => stack.typeOf(id) === 'AWS::SSM::Parameter' && [hole(id), property(id, 'Name')?.value].includes(name),
  );
  return logicalId === undefined ? undefined : property(logicalId, 'Value');
}

function faultsOfText(text: Text, certain: boolean): Fault[] {
  if (exceedsLimits(text.value, JSON_LIMITS)) return [];
  const errors: ParseError[] = [];
  const tree = parseTree(text.value, errors, { disallowComments: true });
  const configuration = parseJsonObject(text.value);
  if (!configuration) {
    const message =
      'This is not JSON, so the CloudWatch agent reports success and runs with its default configuration.';
    // A value that is filled in later, outside any string, may complete the text.
    const isFinal = isKnown(text.value.replace(/"(\\.|[^"\\\n])*"/g, ''));
    return isFinal ? [warning(RULE, text.placeAt(errors[0]?.offset ?? 0), message)] : [];
  }
  return refusalsOf(configuration, isKnown)
    .slice(0, MOST_FAULTS)
    .map(({ path, member = [], message }) => ({
      rule: RULE,
      place: text.placeAt(findNodeAtLocation(tree!, path.concat(member))?.offset ?? 0),
      message: `The CloudWatch agent refuses ${shown(path.join('.'))}: ${shown(message)}.`,
      certain,
    }));
}
