import { execFile } from 'node:child_process';
import { realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../lib/host-error.ts';
import { oneLine } from '../render/text.ts';
import { UsageError } from '../usage-error.ts';
import { isFolder } from './find-templates.ts';
import { throwawayFolder } from './throwaway-server.ts';

/** The files of a git commit, in a folder that goes when this process ends. */
export interface Commit {
  ref: string;
  /** Where a path of the working copy is in the commit, whether or not it exists there. It follows renames. */
  pathOf(path: string): string;
  /** Where a file of the commit is in the working copy, if git finds that it was renamed. */
  renamed(file: string): string | undefined;
  /** Turns the commit's paths in a text into those of the working copy, which the user knows. */
  asWorkingCopy(text: string): string;
}

/** `path` is any in the repository. Its index and its working copy are left alone. */
export async function checkOut(ref: string, path: string): Promise<Commit> {
  const cwd = isFolder(path) ? path : dirname(path);
  const root = await git(cwd, ['rev-parse', '--show-toplevel']);
  const id = await git(root, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`]).catch(() => {
    throw new UsageError(
      `The repository has no commit ${oneLine(ref)}. If it is a shallow clone, fetch that commit first.`,
    );
  });
  const folder = throwawayFolder('commit');
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const files = join(folder, 'files');
  const env = { GIT_INDEX_FILE: join(folder, 'index') };
  await git(root, ['read-tree', '--no-sparse-checkout', id], env);
  await git(root, ['checkout-index', '--all', `--prefix=${files}/`], env);
  const renames = await renamesSince(id, root);
  const mentioned = new RegExp([files, relative('', files)].map((each) => each.replace(/\W/g, '\\$&')).join('|'), 'g');
  return {
    ref,
    pathOf(working) {
      const real = isFolder(working) ? realpathSync(working) : join(realpathSync(dirname(working)), basename(working));
      const inside = relative(root, real);
      if (inside.split('/')[0] === '..')
        throw new UsageError(`--from takes one repository, and ${working} is outside ${root}.`);
      return resolve(files, renames.find(({ to }) => to === inside)?.from ?? inside);
    },
    renamed(file) {
      const to = renames.find(({ from }) => from === relative(files, file))?.to;
      return to && join(root, to);
    },
    asWorkingCopy: (text) => text.replace(mentioned, (found) => (found === files ? root : relative('', root) || '.')),
  };
}

/** Git knows of a rename only once the new file has been added. The paths start at the root. */
async function renamesSince(id: string, root: string): Promise<{ from: string; to: string }[]> {
  const listed = await git(root, ['diff-index', '--find-renames', '--diff-filter=R', '--name-status', '-z', id, '--']);
  return Array.from(listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g), ([, from = '', to = '']) => ({ from, to }));
}

async function git(cwd: string, args: string[], variables?: NodeJS.ProcessEnv): Promise<string> {
  const options = { cwd, env: { ...process.env, ...variables }, maxBuffer: Infinity };
  try {
    return (await promisify(execFile)('git', args, options)).stdout.trimEnd();
  } catch (error) {
    throw new UsageError(
      `--from cannot use git: ${oneLine((error as { stderr?: string }).stderr || messageOf(error))}`,
    );
  }
}
