export type Architecture = 'x86_64' | 'arm64';

export type Distribution = 'amazon-linux' | 'ubuntu' | 'debian';

/** What an image id is known to hold. */
export interface System {
  distribution: Distribution;
  /** The distribution's own version: `2023`, `22.04`, `12`. */
  release: string;
  architecture: Architecture;
}

const TITLES: Record<Distribution, string> = {
  'amazon-linux': 'Amazon Linux',
  ubuntu: 'Ubuntu',
  debian: 'Debian',
};

export function titleOf(system: System): string {
  return `${TITLES[system.distribution]} ${system.release}`;
}
