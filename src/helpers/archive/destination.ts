import {
  chmodSync,
  closeSync,
  lchownSync,
  linkSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { findAccount } from '../common/accounts.ts';
import { Failure } from '../common/failure.ts';
import { draftPathFor, removeIfPresent } from '../common/files.ts';
import type { Member, Sink } from './member.ts';

/** Linux follows no more links than this in one path. */
const MAX_LINKS = 40;

class OutsideDirectory extends Failure {
  constructor(name: string, directory: string, hint?: string) {
    super(`${name} is not a sub-path of ${directory}`, { hint });
  }
}

function isInside(directory: string, path: string): boolean {
  return join(path, '/').startsWith(join(directory, '/'));
}

/** Returns a member's path from the directory, and throws if its name alone leads out of it. */
export function pathInside(directory: string, name: string): string {
  const path = resolve(directory, name);
  if (!isInside(resolve(directory), path)) throw new OutsideDirectory(name, resolve(directory));
  return relative(directory, path);
}

/**
 * The directory that an archive is unpacked into. A link that was there before is followed wherever it leads, as on AWS.
 * A link that the archive makes may point outside, but is never followed there.
 */
export class Destination {
  readonly #root: string;
  /** The root, and the targets of the links in it that were there before. */
  readonly #writable: Set<string>;
  readonly #ownLinks = new Set<string>();
  readonly #directories = new Map<string, Member>();
  readonly #ids = new Map<string, number | undefined>();
  #draft: string | undefined;

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true });
    this.#root = realpathSync(directory);
    this.#writable = new Set([this.#root]);
  }

  add(member: Member): Sink | undefined {
    const name = pathInside(this.directory, member.name);
    if (member.type === 'directory') {
      this.#directories.set(this.#makeDirectory(name, member), member);
      return undefined;
    }
    const entry = this.#locate(name, member);
    const path = member.type === 'file' ? this.#fileAt(entry, member) : entry;
    const draft = (this.#draft = draftPathFor(path));
    const place = (): void => {
      this.#setAttributes(draft, member);
      renameSync(draft, path);
    };
    if (member.type === 'file') {
      const descriptor = openSync(draft, 'wx', 0o600);
      const end = (): void => {
        closeSync(descriptor);
        place();
      };
      return { write: (chunk) => writeFileSync(descriptor, chunk), end };
    }
    if (member.type === 'symlink') {
      symlinkSync(member.target ?? '', draft);
      place();
    } else {
      // A hard link shares its attributes with the original, which may be a symbolic link that chmod would follow.
      linkSync(this.#locate(pathInside(this.directory, member.target ?? ''), member), draft);
      renameSync(draft, path);
      this.discardDraft();
    }
    this.#ownLinks.add(path);
    return undefined;
  }

  /** Directories get their modes last, since a mode may forbid writing in them. */
  finish(): void {
    for (const [path, member] of [...this.#directories].reverse()) this.#setAttributes(path, member);
  }

  discardDraft(): void {
    if (this.#draft) removeIfPresent(this.#draft);
  }

  #locate(name: string, member: Member): string {
    return join(this.#makeDirectory(dirname(name), member), basename(name));
  }

  /** Makes a directory if need be, and returns its real path. */
  #makeDirectory(name: string, member: Member): string {
    const real = this.#realPath(this.#root, name, member);
    mkdirSync(real, { recursive: true });
    return real;
  }

  /** A file is written through the link that it lands on, and replaces only a link that may not be followed. */
  #fileAt(entry: string, member: Member): string {
    try {
      return this.#realPath(dirname(entry), basename(entry), member);
    } catch (error) {
      if (error instanceof OutsideDirectory) return entry;
      throw error;
    }
  }

  /** Resolves links one by one, so that each can be judged. The path need not exist. */
  #realPath(from: string, path: string, member: Member, followed = { count: 0 }): string {
    return path.split('/').reduce(
      (parent, name) => {
        const entry = join(parent, name);
        if (!lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink()) return entry;
        if (++followed.count > MAX_LINKS) throw new Error(`too many levels of symbolic links in ${member.name}`);
        const target = this.#realPath(parent, readlinkSync(entry), member, followed);
        if (!this.#ownLinks.has(entry)) {
          if (this.#isWritable(entry)) this.#writable.add(target);
        } else if (!this.#isWritable(target)) {
          throw new OutsideDirectory(member.name, this.#root, `The archive's own link ${entry} leads to ${target}.`);
        }
        return target;
      },
      isAbsolute(path) ? '/' : from,
    );
  }

  #isWritable(path: string): boolean {
    return [...this.#writable].some((directory) => isInside(directory, path));
  }

  #setAttributes(path: string, { type, mode, owner, modified }: Member): void {
    if (owner && process.geteuid?.() === 0) {
      lchownSync(path, this.#idOf('passwd', owner.user) ?? owner.uid, this.#idOf('group', owner.group) ?? owner.gid);
    }
    if (type !== 'symlink') chmodSync(path, mode ?? (type === 'directory' ? 0o755 : 0o644));
    if (modified) lutimesSync(path, modified, modified);
  }

  #idOf(database: 'passwd' | 'group', name: string | undefined): number | undefined {
    const key = `${database}:${name}`;
    if (name && !this.#ids.has(key)) this.#ids.set(key, findAccount(database, name)?.id);
    return this.#ids.get(key);
  }
}
