import { basename } from 'node:path';
import { BaseSequencer } from 'vitest/node';

/** Files that take minutes. Vitest knows no durations in a fresh checkout, and goes by a file's size. */
const SLOWEST = [
  'docker-volume virtual-machines machine-fallback stand-in kill manual puppet clients-cdk limits causes network-causes',
  'faults-engine faults-guests installers dnf-recipe providers function-runtimes managed-fleet tutorial console',
].flatMap((names) => names.split(' '));

const rank = ({ project, moduleId }) =>
  (project.name === 'unit' ? 2 : 0) + (SLOWEST.includes(basename(moduleId, '.test.ts')) ? 0 : 1);

/** Starts slow files first and ends with the unit tests, so that no core idles while one file finishes. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}
