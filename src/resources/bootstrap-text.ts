import { isJsonObject, type Json } from '../protocol/json.ts';
import { handleUrlsIn } from '../services/wait-handles.ts';

const SENDS_SIGNAL = /cfn-signal|signal-resource/;

/** The user data, decoded, and the Metadata's strings: all that an instance made from this resource may run. */
export function bootstrapText(properties: Json, metadata: Json | undefined): string {
  const scripts = stringsIn(properties, (key) => key === 'UserData').map((text) =>
    Buffer.from(text, 'base64').toString(),
  );
  const sources = scripts.length > 0 || (isJsonObject(metadata) && 'AWS::CloudFormation::Init' in metadata);
  return sources ? [...scripts, ...stringsIn(metadata ?? null, () => true)].join('\n') : '';
}

/** The wait handles that a bootstrap has been given, as they are or in base64, as the CDK and old samples pass them. */
export function handlesSignalledBy(text: string): string[] {
  const encoded = text.match(/aHR0cHM6Ly9[\w+/=]+/g) ?? [];
  return [text, ...encoded.map((each) => Buffer.from(each, 'base64').toString())].flatMap(handleUrlsIn);
}

/** Words that may be the logical ids a bootstrap signals: those of its signalling commands, or all if these use variables. */
export function resourcesSignalledBy(text: string): Set<string> {
  const commands = text
    .replaceAll('\\\n', ' ')
    .split('\n')
    .filter((line) => SENDS_SIGNAL.test(line) && !/^\s*#/.test(line));
  const named = commands.map((line) => /--(?:res[a-z]*|logical-resource-id)[=\s]+["']?([\w$]+)/.exec(line)?.[1]);
  const indirect = named.some((name) => name?.startsWith('$'));
  return new Set(indirect ? text.match(/[A-Za-z0-9]+/g) : named.filter((name) => name !== undefined));
}

function stringsIn(value: Json, wanted: (key: string) => boolean, key = ''): string[] {
  if (typeof value === 'string') return wanted(key) ? [value] : [];
  // A command in list form is one line.
  if (Array.isArray(value) && key === 'command')
    return [value.flatMap((word) => stringsIn(word, wanted, key)).join(' ')];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, member]) => stringsIn(member, wanted, name));
}
