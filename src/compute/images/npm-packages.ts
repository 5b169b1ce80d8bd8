import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { create as createTar } from 'tar';
import { HostError, messageOf } from '../../lib/host-error.ts';
import type { EgressMode } from '../compute.ts';
import { digest, type FetchedFile } from './layer.ts';

export interface NpmPackages {
  /** The beginning of the cached file's name. */
  name: 'aws-sdk' | 'runner-modules';
  /** What messages call the packages, such as `the AWS SDK for JavaScript`. */
  title: string;
  /** The arguments of `npm install`. */
  install: string[];
  /** Matches the paths that are left out. */
  omit?: RegExp;
}

/** A `node_modules` of the day of the build, as a tar file. It comes through the user's own npm, and none of its scripts runs. */
export function npmPackages(
  { name, title, install, omit }: NpmPackages,
  cacheFolder: string,
  egress: EgressMode,
): FetchedFile {
  const key = digest(install.join());
  const archive = join(cacheFolder, `${name}-${key}.tar`);
  return {
    key,
    async fetch(progress) {
      if (existsSync(archive)) return archive;
      if (egress === 'none')
        throw new HostError(`An image needs ${title} from npm.`, 'Run once with --egress packages.');
      progress(`Downloading ${title}`);
      mkdirSync(cacheFolder, { recursive: true });
      const cwd = mkdtempSync(join(cacheFolder, 'download-'));
      try {
        const flags = ['--prefix=.', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
        await promisify(execFile)('npm', ['install', ...flags, ...install], { cwd });
        const filter = (path: string): boolean => !omit?.test(path);
        await createTar({ cwd, file: join(cwd, 'modules.tar'), portable: true, filter }, ['node_modules']);
        renameSync(join(cwd, 'modules.tar'), archive);
        return archive;
      } catch (error) {
        throw new HostError(
          `npm could not download ${title}: ${messageOf(error)}`,
          'Check that it reaches its registry.',
        );
      } finally {
        // Tens of thousands of files take seconds, in which the server must go on answering.
        await rm(cwd, { recursive: true, force: true });
      }
    },
  };
}
