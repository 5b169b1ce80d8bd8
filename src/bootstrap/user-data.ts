import { type CloudConfig, readCloudConfig, type YamlLocator } from './cloud-config.ts';
import type { Fault } from './fault.ts';
import { hole, isKnown, joinTexts, sliceText, type Text, textAt } from './text.ts';

/** `foreign` is not for us to read: another system's, compressed, fetched, or not known yet. `ignored` runs nothing. */
export type Part =
  | { format: 'script' | 'boothook' | 'windows' | 'foreign' | 'ignored'; text: Text }
  | { format: 'cloud-config'; text: Text; config: CloudConfig; faults: Fault[] };

const DEEPEST_MULTIPART = 5;

/** How user data for Windows' launch agents starts. */
export const FOR_WINDOWS = /^(<(script|powershell|persist)>|version: *1\.\d)/i;

/** cloud-init's formats, with how each starts and its type as a MIME part. */
const FORMATS: [Part['format'], start: RegExp, type?: string][] = [
  ['script', /^#!/, 'text/x-shellscript'],
  ['boothook', /^#cloud-boothook/i, 'text/cloud-boothook'],
  ['foreign', /^(#include|#part-handler|#cloud-config-|#upstart-job|## template:|[{[\uE000]|.\uFFFD)/i],
  ['cloud-config', /^#cloud-config/i, 'text/cloud-config'],
  ['windows', FOR_WINDOWS],
];

/** Splits user data into parts, as cloud-init does. */
export function partsOf(text: Text, locate?: YamlLocator, depth = 0): Part[] {
  if (text.value.trim() === '') return [];
  const isMime = depth > 0 || /^[\w-]+:/.test(text.value) || text.value.startsWith('From ');
  const { headers, body } = isMime ? splitMessage(text) : { headers: '', body: text };
  const type = /^content-type:\s*([\w/.+-]+)/im.exec(headers)?.[1]?.toLowerCase();
  if (depth === 0 && type === undefined) return [partOf(text, locate)];
  const [, quoted, bare] = /boundary=(?:"([^"]+)"|([^\s;]+))/i.exec(headers) ?? [];
  const boundary = quoted ?? bare;
  if (type?.startsWith('multipart/') && boundary && depth < DEEPEST_MULTIPART) {
    return sectionsOf(body, boundary).flatMap((section) => partsOf(section, locate, depth + 1));
  }
  if (!/^content-transfer-encoding:\s*base64/im.test(headers)) return [partOf(body, locate, type)];
  const decoded = isKnown(body.value) ? Buffer.from(body.value, 'base64').toString() : hole();
  return [partOf(textAt(decoded, body.placeAt(0)), locate, type)];
}

/** Whether cloud-init ignores all of this user data, which it says only in its log. */
export function runsNothing(userData: string): boolean {
  const isIgnored = ({ format, text }: Part): boolean =>
    format === 'ignored' || format === 'windows' || (format === 'foreign' && /^\s*[{[]/.test(text.value));
  return partsOf(textAt(userData, { path: [] })).every(isIgnored);
}

/** The scripts that cloud-init's last stage runs, in their order. */
export function scriptsIn(userData: string): string[] {
  const parts = partsOf(textAt(userData, { path: [] }));
  const scripts = parts.flatMap(({ format, text }) => (format === 'script' ? text : []));
  const runcmds = parts.flatMap((part) => (part.format === 'cloud-config' ? (part.config.runcmd ?? []) : []));
  return [...scripts, ...runcmds].map((text) => asCloudInitWrites(text).value);
}

/** How many lines of the user data precede its script, if it has just one, and has that in plain text. */
export function linesBeforeScript(userData: string): number | undefined {
  const [script, ...others] = partsOf(textAt(userData, { path: [] })).filter(({ format }) => format === 'script');
  const start = script && others.length === 0 ? userData.indexOf(script.text.value) : -1;
  return start < 0 ? undefined : userData.slice(0, start).split('\n').length - 1;
}

function partOf(text: Text, locate: YamlLocator | undefined, type = 'text/plain'): Part {
  const byStart = FORMATS.find(([, start]) => start.test(text.value.trimStart()))?.[0];
  const byType = FORMATS.find(([, , known]) => known && type.startsWith(known))?.[0] ?? 'foreign';
  // trimStart drops a byte-order mark, and cloud-init does not.
  const plain = text.value.startsWith('\uFEFF') ? 'ignored' : (byStart ?? 'ignored');
  const format = type === 'text/plain' ? plain : byType === 'script' ? (byStart ?? byType) : byType;
  return format === 'cloud-config' ? { format, text, ...readCloudConfig(text, locate) } : { format, text };
}

function splitMessage(text: Text): { headers: string; body: Text } {
  const headers = /^(?:(?:From |[\w-]+:|[ \t]+\S).*\r?\n)*(?:\r?\n)?/.exec(text.value)?.[0] ?? '';
  return { headers, body: sliceText(text, headers.length) };
}

function sectionsOf(body: Text, boundary: string): Text[] {
  const sections: Text[] = [];
  let start: number | undefined;
  for (const { 0: line, index } of body.value.matchAll(/^--.*(\r?\n|$)/gm)) {
    const closes = line.trimEnd() === `--${boundary}--`;
    if (!closes && line.trimEnd() !== `--${boundary}`) continue;
    if (start !== undefined) sections.push(sliceText(body, start, index));
    if (closes) return sections;
    start = index + line.length;
  }
  return start === undefined ? sections : [...sections, sliceText(body, start)];
}

/** cloud-init converts a script's line ends if its first line has CRLF. */
export function asCloudInitWrites(text: Text): Text {
  if (!/^[^\n]*\r\n/.test(text.value)) return text;
  const lines = [...text.value.matchAll(/\n?(?:[^\r]|\r(?!\n))+/g)];
  return joinTexts(
    lines.map(({ 0: line, index }) => sliceText(text, index, index + line.length)),
    text.placeAt(0),
  );
}
