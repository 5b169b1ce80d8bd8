import { messageOf } from '../../lib/host-error.ts';
import type { LeniencyName } from '../../protocol/leniencies.ts';
import type { Warner } from '../common/events.ts';
import { Failure } from '../common/failure.ts';
import { Destination, pathInside } from './destination.ts';
import type { ArchiveReader, Member } from './member.ts';
import { readTar } from './tar.ts';
import { readZip } from './zip.ts';

export interface Archive {
  file: string;
  /** Where the file came from, for messages. */
  location: string;
  directory: string;
  /** Whether to drop the top directory, if there is only one. */
  stripTop: boolean;
}

/** Reads the archive twice, so that a damaged tarball or a name that leaves the directory stops it before it writes. */
export async function unpack(archive: Archive, warner: Warner): Promise<void> {
  const { read, tops } = await scan(archive, warner);
  const strip = (name: string): string => (archive.stripTop && tops.size === 1 ? name.replace(/^[^/]*\/*/, '') : name);
  const destination = new Destination(archive.directory);
  try {
    await read(archive.file, (member) => {
      if (member.type === 'special') return undefined;
      const target = member.type === 'hardlink' ? strip(member.target ?? '') : member.target;
      return destination.add({ ...member, name: strip(member.name), target });
    });
    destination.finish();
  } catch (error) {
    destination.discardDraft();
    throw unpackFailure(archive, error);
  }
}

async function scan(archive: Archive, warner: Warner): Promise<{ read: ArchiveReader; tops: Set<string> }> {
  const tops = new Set<string>();
  const warnOf = memberWarner(warner);
  for (const read of [readTar, readZip]) {
    try {
      await read(archive.file, (member) => {
        tops.add(member.name.split('/')[0] ?? '');
        pathInside(archive.directory, member.name);
        warnOf(member);
        return undefined;
      });
      return { read, tops };
    } catch (error) {
      if (tops.size > 0) throw unpackFailure(archive, error);
    }
  }
  throw new Failure(`Unsupported source file (not zip or tarball): ${archive.location}`);
}

/** Warns of the first member of each odd kind. */
function memberWarner({ tolerate, ignore }: Warner): (member: Member) => void {
  const seen = new Set<string>();
  return ({ name, mode, wasLink, unmarkedUtf8, type, owner }) => {
    const once = (problem: string, leniency?: LeniencyName): void => {
      if (seen.has(problem)) return;
      if (leniency) tolerate(`${name} ${problem}`, leniency);
      else ignore(`${name} ${problem}`);
      seen.add(problem);
    };
    if (mode === undefined)
      once("has no Unix mode in the zip, so AWS's cfn-init gives it mode 000.", 'zip-without-modes');
    if (unmarkedUtf8)
      once("is not marked as UTF-8 in the zip, so AWS's cfn-init garbles its name.", 'zip-unmarked-utf8');
    // Only a tarball's members have owners, and Python drops `..` from a zip's names.
    if (owner && name.includes('/../')) {
      once("has .. in its name, so AWS's cfn-init fails unless the directory before that exists.", 'tar-parent-path');
    }
    if (wasLink) once('is a link in a zip, and becomes a plain file, as on AWS. Use a tarball.');
    if (type === 'special') once('is a device, pipe or sparse file, and is not unpacked.');
  };
}

function unpackFailure({ location }: Archive, error: unknown): Failure {
  return error instanceof Failure ? error : new Failure(`Could not unpack ${location}: ${messageOf(error)}`);
}
