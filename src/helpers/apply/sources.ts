import { existsSync } from 'node:fs';
import type { SourceAction } from '../../init/model.ts';
import { unpack } from '../archive/unpack.ts';
import { Failure } from '../common/failure.ts';
import { withScratchFile } from '../common/files.ts';
import { type StepContext, STATE_DIRECTORY } from './context.ts';

const GITHUB_ARCHIVE = /^https?:\/\/github\.com\/.*\/(tar|zip)ball\//i;

export async function applySource({ name: directory, location }: SourceAction, context: StepContext): Promise<boolean> {
  const unpackFrom = (file: string): Promise<void> =>
    unpack({ file, location, directory, stripTop: GITHUB_ARCHIVE.test(location) }, context);
  if (/^(https?|ftp):\/\//i.test(location)) {
    // Not in /tmp, which is often memory.
    await withScratchFile(STATE_DIRECTORY, async (file) => {
      await (await context.downloader()).save(location, file, context);
      await unpackFrom(file);
    });
  } else if (existsSync(location)) {
    await unpackFrom(location);
  } else {
    const hint = location.startsWith('s3://')
      ? "s3:// is taken for a local path. Write the object's https URL."
      : undefined;
    throw new Failure(`${location} does not exist`, { hint });
  }
  return true;
}
