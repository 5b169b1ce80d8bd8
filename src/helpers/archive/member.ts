export interface Member {
  name: string;
  type: 'file' | 'directory' | 'symlink' | 'hardlink' | 'special';
  /** A zip that was made on Windows has no modes. */
  mode?: number;
  target?: string;
  /** Whether the member is a zip's symbolic link, which AWS's script unpacks as a file. */
  wasLink?: boolean;
  /** Whether a zip's name is in UTF-8 and not marked so. AWS's script reads such a name as code page 437. */
  unmarkedUtf8?: boolean;
  owner?: { user?: string; group?: string; uid: number; gid: number };
  modified?: Date;
}

/** The receiver of a file's bytes. */
export interface Sink {
  write(chunk: Buffer): void;
  end(): void;
}

/** Calls `visit` with each member in order. The bytes of those it returns no sink for are skipped. */
export type ArchiveReader = (file: string, visit: (member: Member) => Sink | undefined) => Promise<void>;
