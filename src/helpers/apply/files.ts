import {
  chmodSync,
  copyFileSync,
  existsSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { FileAction, FileBody } from '../../init/model.ts';
import type { Mapping } from '../../init/value.ts';
import { Failure } from '../common/failure.ts';
import { draftPathFor, removeIfPresent, withScratchFile } from '../common/files.ts';
import { log } from '../common/log.ts';
import { findAccount } from '../common/accounts.ts';
import type { StepContext } from './context.ts';
import { replaceFile } from './replace-file.ts';

/** True if the path is new or its content changed. */
export async function applyFile(file: FileAction, context: StepContext): Promise<boolean> {
  const { name: path, body, mode } = file;
  if (body.from === 'link' && leadsTo(path, body.target)) {
    log.info(`Symbolic link ${path} already exists`);
    return false;
  }
  const [uid, gid] = [idOf('passwd', file.owner, context), idOf('group', file.group, context)];
  mkdirSync(dirname(path), { recursive: true });
  const draft = draftPathFor(path);
  try {
    if (body.from === 'link') {
      symlinkSync(body.target, draft);
      if (!existsSync(draft))
        context.tolerate(`The link's target ${body.target} does not exist, so AWS's cfn-init fails.`);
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
  if (body.from === 'template') return write(await render(body.text, body.context));
  await withScratchFile(dirname(draft), async (download) => {
    await (await context.downloader()).save(body.url, download, context, body.authentication);
    if (body.context) write(await render(readFileSync(download, 'utf8'), body.context));
    else copyFileSync(download, draft);
  });
}

async function render(template: string, view: Mapping): Promise<string> {
  return (await import('./mustache.ts')).render(template, view);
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

/** -1 leaves the id as it is. */
function idOf(database: 'passwd' | 'group', name: string | undefined, context: StepContext): number {
  if (name === undefined) return -1;
  const account = findAccount(database, name);
  if (account) return account.id;
  const noun = database === 'passwd' ? 'user' : 'group';
  if (!/^\d+$/.test(name)) throw new Failure(`${name} is not a valid ${noun} name`);
  context.tolerate(`AWS's cfn-init takes a ${noun}'s name, not the number ${name}.`);
  return Number(name);
}
