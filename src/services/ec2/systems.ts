export type Architecture = 'x86_64' | 'arm64';

export type Distribution = 'amazon-linux' | 'ubuntu' | 'debian' | 'rhel' | 'other';

/** What an image id is known to hold. */
export interface System {
  distribution: Distribution;
  /** The distribution's own version: `2023`, `22.04`, `12`. Empty for `other`. */
  release: string;
  architecture: Architecture;
}

const TITLES: Record<Distribution, string> = {
  'amazon-linux': 'Amazon Linux',
  ubuntu: 'Ubuntu',
  debian: 'Debian',
  rhel: 'Red Hat Enterprise Linux',
  other: 'Linux',
};

export function titleOf(system: Omit<System, 'architecture'>): string {
  return `${TITLES[system.distribution]} ${system.release}`.trim();
}
