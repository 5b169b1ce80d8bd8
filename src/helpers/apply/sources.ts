import { existsSync } from 'node:fs';
import type { SourceAction } from '../../init/model.ts';
import { unpack } from '../archive/unpack.ts';
import { Failure } from '../common/failure.ts';
import { withUnlinkedFile } from '../common/files.ts';
import { STATE_DIRECTORY, type StepContext } from './context.ts';

const GITHUB_ARCHIVE = /^https?:\/\/github\.com\/.*\/(tar|zip)ball\//i;

export async function applySource({ name: directory, location }: SourceAction, context: StepContext): Promise<boolean> {
  const unpackFrom = (file: string): Promise<void> =>
    unpack({ file, location, directory, stripTop: GITHUB_ARCHIVE.test(location) }, context);
  if (/^(https?|ftp):\/\//i.test(location)) {
    // The download does not go to /tmp, which is often in memory.
    await withUnlinkedFile(STATE_DIRECTORY, async (file) => {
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
