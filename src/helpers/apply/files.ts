import {
  chmodSync,
  closeSync,
  copyFileSync,
  existsSync,
  lchownSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { FileAction, FileBody } from '../../init/model.ts';
import type { Mapping } from '../../init/value.ts';
import { findAccount } from '../common/accounts.ts';
import { codeOf, Failure } from '../common/failure.ts';
import { draftPathFor, removeIfPresent, withUnlinkedFile } from '../common/files.ts';
import { log } from '../common/log.ts';
import type { StepContext } from './context.ts';

const COMPARE_BYTES = 64 * 1024;

/** Writes a file or a link, and says whether the path is new or its content changed. */
export async function applyFile(file: FileAction, context: StepContext): Promise<boolean> {
  const { body, mode } = file;
  const path = body.from === 'link' ? file.name : pastDanglingLinks(file.name);
  if (body.from === 'link' && leadsTo(path, body.target)) {
    log.info(`Symbolic link ${path} already exists`);
    return false;
  }
  const [uid, gid] = [idOf('passwd', file.owner, context), idOf('group', file.group, context)];
  mkdirSync(dirname(file.name), { recursive: true });
  const draft = draftPathFor(path);
  try {
    if (body.from === 'link') {
      symlinkSync(body.target, draft);
      if (!existsSync(draft))
        context.tolerate(
          `The link's target ${body.target} does not exist, so AWS's cfn-init fails.`,
          'init-dangling-link',
        );
    } else {
      log.debug(`Writing content to ${path}`);
      await writeDraft(draft, body, context);
    }
    if (file.owner ?? file.group) lchownSync(draft, uid, gid);
    // Through a link this sets the target's mode, as AWS's script does.
    if (existsSync(draft)) chmodSync(draft, mode ?? defaultMode(path));
    return replaceFile(draft, path);
  } finally {
    removeIfPresent(draft);
  }
}

/** The draft is private until it has its owner and mode. */
async function writeDraft(
  draft: string,
  body: Exclude<FileBody, { from: 'link' }>,
  context: StepContext,
): Promise<void> {
  const write = (data: string | Buffer): void => writeFileSync(draft, data, { mode: 0o600, flag: 'wx' });
  if (body.from === 'bytes') return write(body.bytes);
  if (body.from === 'template') return write(await render(body.text, body.context, context));
  await withUnlinkedFile(dirname(draft), async (download) => {
    await (await context.downloader()).save(body.url, download, context, body.authentication);
    if (body.context) write(await render(readFileSync(download, 'utf8'), body.context, context));
    else copyFileSync(download, draft);
  });
}

async function render(template: string, view: Mapping, { ignore }: StepContext): Promise<string> {
  return (await import('./mustache.ts')).render(template, view, ignore);
}

/** AWS's script replaces a link that leads to something, and writes through one that dangles. */
function pastDanglingLinks(path: string): string {
  // `statSync` throws on a loop of links.
  if (statSync(path, { throwIfNoEntry: false }) || !lstatSync(path, { throwIfNoEntry: false })) return path;
  const target = resolve(realpathSync(dirname(path)), readlinkSync(path));
  if (existsSync(dirname(target))) return pastDanglingLinks(target);
  throw new Failure(`No such file or directory: '${path}'`, {
    hint: `It is a link to ${target}, whose directory is missing.`,
  });
}

function leadsTo(path: string, target: string): boolean {
  const absolute = resolve(dirname(path), target);
  if (existsSync(path)) return existsSync(absolute) && realpathSync(path) === realpathSync(absolute);
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined && readlinkSync(path) === target;
}

function defaultMode(path: string): number {
  const old = statSync(path, { throwIfNoEntry: false });
  return old?.isFile() ? old.mode & 0o7777 : 0o664 & ~process.umask();
}

/** Returns an owner's or a group's id for chown, to which -1 means no change. */
function idOf(database: 'passwd' | 'group', name: string | undefined, context: StepContext): number {
  if (name === undefined) return -1;
  const account = findAccount(database, name);
  if (account) return account.id;
  const noun = database === 'passwd' ? 'user' : 'group';
  if (!/^\d+$/.test(name)) throw new Failure(`${name} is not a valid ${noun} name`);
  context.tolerate(`AWS's cfn-init takes a ${noun}'s name, not the number ${name}.`, 'init-numeric-owner');
  return Number(name);
}

/**
 * Moves a finished draft to `path`, and says whether that changed it. What was there becomes `path.bak`, unless it was
 * the same and an older backup exists.
 */
function replaceFile(draft: string, path: string): boolean {
  const old = lstatSync(path, { throwIfNoEntry: false });
  const changed = !old?.isFile() || !lstatSync(draft).isFile() || !haveSameBytes(draft, path);
  const backup = `${path}.bak`;
  if (old && (changed || !lstatSync(backup, { throwIfNoEntry: false }))) {
    removeIfPresent(backup);
    if (old.isDirectory()) renameSync(path, backup);
    else linkOrCopy(path, backup);
  }
  try {
    renameSync(draft, path);
  } catch (error) {
    // In a container, files such as /etc/hosts are mount points, which can only be written in place.
    if (codeOf(error) !== 'EBUSY') throw error;
    copyFileSync(draft, path);
  }
  return changed;
}

/** Gives the old file a second name, so that `path` is never missing. A mount point can only be copied. */
function linkOrCopy(path: string, backup: string): void {
  try {
    linkSync(path, backup);
  } catch {
    copyFileSync(path, backup);
  }
}

function haveSameBytes(a: string, b: string): boolean {
  const { size } = statSync(a);
  if (size !== statSync(b).size) return false;
  const files = [openSync(a, 'r'), openSync(b, 'r')] as const;
  const next = (descriptor: number): Buffer => {
    const buffer = Buffer.allocUnsafe(Math.min(size, COMPARE_BYTES));
    return buffer.subarray(0, readSync(descriptor, buffer));
  };
  try {
    for (let done = 0; done < size; done += COMPARE_BYTES) if (!next(files[0]).equals(next(files[1]))) return false;
    return true;
  } finally {
    files.forEach((descriptor) => closeSync(descriptor));
  }
}
