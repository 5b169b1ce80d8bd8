export interface Member {
  name: string;
  type: 'file' | 'directory' | 'symlink' | 'hardlink' | 'special';
  /** Absent from a zip that was made on Windows. */
  mode?: number;
  target?: string;
  /** A zip's symbolic link, which AWS's script unpacks as a file. */
  wasLink?: boolean;
  /** A zip's name in UTF-8 that is not marked so, which AWS's script reads as code page 437. */
  unmarkedUtf8?: boolean;
  owner?: { user?: string; group?: string; uid: number; gid: number };
  modified?: Date;
}

/** Takes a file's bytes. */
export interface Sink {
  write(chunk: Buffer): void;
  end(): void;
}

/** Calls `visit` with each member in order. The bytes of those it returns no sink for are skipped. */
export type ArchiveReader = (file: string, visit: (member: Member) => Sink | undefined) => Promise<void>;
