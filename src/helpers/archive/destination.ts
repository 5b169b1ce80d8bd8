import {
  chmodSync,
  closeSync,
  existsSync,
  lchownSync,
  linkSync,
  lutimesSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { findAccount } from '../common/accounts.ts';
import { Failure } from '../common/failure.ts';
import { draftPathFor, removeIfPresent } from '../common/files.ts';
import type { Member, Sink } from './member.ts';

export function requireInside(directory: string, path: string, name: string): void {
  if (!join(path, '/').startsWith(join(directory, '/'))) throw new Failure(`${name} is not a sub-path of ${directory}`);
}

/** The directory that an archive is unpacked into. Links may point out of it, but are never followed out of it. */
export class Destination {
  readonly #root: string;
  readonly #directories = new Map<string, Member>();
  readonly #ids = new Map<string, number | undefined>();
  #draft: string | undefined;

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true });
    this.#root = realpathSync(directory);
  }

  add(member: Member): Sink | undefined {
    if (member.type === 'directory') {
      this.#directories.set(this.#enter(resolve(this.directory, member.name), member), member);
      return undefined;
    }
    const path = this.#locate(member.name, member);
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
      // It shares its attributes with the original, which may be a symbolic link that chmod would follow.
      linkSync(this.#locate(member.target ?? '', member), draft);
      renameSync(draft, path);
      this.discardDraft();
    }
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
    const path = resolve(this.directory, name);
    return join(this.#enter(dirname(path), member), basename(path));
  }

  /** Makes a directory if need be, and returns its real path. */
  #enter(path: string, member: Member): string {
    if (!existsSync(path)) mkdirSync(join(this.#enter(dirname(path), member), basename(path)));
    const real = realpathSync.native(path);
    requireInside(this.#root, real, member.name);
    return real;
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
