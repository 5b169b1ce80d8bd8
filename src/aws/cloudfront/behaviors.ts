import { ANY_TEXT, matchesPattern, ONE_CHARACTER } from '../../lib/wildcards.ts';
import type { Behavior, DistributionConfig } from '../../schemas/requests/distributions.ts';

// This file finds the cache behaviour that serves a path.

export function behaviorsOf({ CacheBehaviors = [], DefaultCacheBehavior }: DistributionConfig): Behavior[] {
  return [...CacheBehaviors, DefaultCacheBehavior];
}

/** The first pattern that matches wins. Its leading slash is optional. */
export function behaviorFor({ CacheBehaviors = [], DefaultCacheBehavior }: DistributionConfig, path: string): Behavior {
  const matches = ({ PathPattern = '' }: Behavior): boolean => {
    const characters = PathPattern.replace(/^\/?/, '/').split('');
    return matchesPattern(
      characters.map((each) => (each === '*' ? ANY_TEXT : each === '?' ? ONE_CHARACTER : each)),
      path,
    );
  };
  return CacheBehaviors.find(matches) ?? DefaultCacheBehavior;
}

/** Says whether a name is among a distribution's aliases or a certificate's domains. A star stands for one label. */
export function covers(domains: string[] | undefined, name: string): boolean {
  return [name, name.replace(/^[^.]+/, '*')].some((each) => domains?.includes(each));
}
