import type { Field } from '../field.ts';
import { formatValue } from '../format-value.ts';
import type { FileAction, FileBody, SourceAction } from '../model.ts';
import { decodeBase64 } from '../value.ts';

const KEYS = ['content', 'source', 'encoding', 'mode', 'owner', 'group', 'authentication', 'context'];
const TYPE_BITS = 0o170000;
const SYMLINK = 0o120000;

export function readSource(field: Field): SourceAction {
  return { kind: 'source', name: field.name, location: field.text() };
}

export function readFile(field: Field): FileAction {
  if (!field.name.startsWith('/')) {
    throw field.error(`File specified with non-absolute path: ${field.name}`, 'Start the path with a slash.');
  }
  field.ignoreOtherKeys(KEYS);
  const owner = field.get('owner').given?.text();
  const group = field.get('group').given?.text();
  const mode = readMode(field.get('mode'));
  const isLink = ((mode ?? 0) & TYPE_BITS) === SYMLINK;
  const body = isLink ? readLink(field) : readBody(field);
  const lost = mode !== undefined && !isLink && (owner ?? group) ? bitsClearedByChown(mode) : 0;
  if (lost)
    field.get('mode').ignore('Setting owner or group clears setuid and setgid, as on AWS. Use chmod in a command.');
  return { kind: 'file', name: field.name, body, owner, group, mode: mode && mode & 0o7777 & ~lost };
}

/** Linux spares setgid on a file that its group cannot execute. */
function bitsClearedByChown(mode: number): number {
  return mode & (mode & 0o010 ? 0o6000 : 0o4000);
}

function readMode(field: Field): number | undefined {
  const text = field.given?.text().trim();
  if (text === undefined) return undefined;
  if (!/^(0o)?[0-7]+$/.test(text)) throw field.error(`Invalid mode: ${text}`, 'Write octal digits, such as "000644".');
  return Number.parseInt(text.replace('o', '').slice(-6), 8);
}

function readLink(field: Field): FileBody {
  const content = field.get('content').given;
  if (!content) throw field.error('Symbolic link specified without a destination', 'Put the target in content.');
  const target = content.text();
  if (!target.startsWith('/')) {
    content.tolerate(
      "A relative link target crashes AWS's cfn-init on its second run. Write an absolute path.",
      'init-relative-link',
    );
  }
  return { from: 'link', target };
}

function readBody(field: Field): FileBody {
  const content = field.get('content');
  const source = field.get('source');
  const context = field.get('context').isPresent ? field.get('context').mapping() : undefined;
  if (content.given) {
    if (source.given) source.ignore('source is ignored because content is given, as on AWS.');
    const { value = null } = content;
    if (isBase64(field.get('encoding'))) return { from: 'bytes', bytes: readBase64(content) };
    if (typeof value !== 'string') return { from: 'bytes', bytes: Buffer.from(formatValue(value)) };
    return context ? { from: 'template', text: value, context } : { from: 'bytes', bytes: Buffer.from(value) };
  }
  if (!source.given) {
    const hint = content.isPresent
      ? 'Empty content counts as none: give a newline, or use touch in a command.'
      : undefined;
    throw field.error('File specified without source or content', hint);
  }
  if (content.isPresent)
    content.tolerate("Empty content beside a source crashes AWS's cfn-init. Remove content.", 'init-empty-content');
  return { from: 'url', url: source.text(), authentication: field.get('authentication').given?.text(), context };
}

function isBase64(encoding: Field): boolean {
  const name = encoding.given?.scalar() ?? 'plain';
  if (name !== 'plain' && name !== 'base64')
    encoding.ignore(`Encoding ${name} is ignored, as on AWS. Only base64 is decoded.`);
  return name === 'base64';
}

function readBase64(content: Field): Buffer {
  const bytes = decodeBase64(content.scalar());
  if (!bytes) throw content.error('Malformed base64: the length or padding is wrong');
  return bytes;
}
