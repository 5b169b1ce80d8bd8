import { CODE_NAMES } from '../../schemas/image-parameters.ts';
import { factsOf, type System, UNKNOWN_SYSTEM, type Variant } from '../../schemas/systems.ts';
import type { GuestRecipe } from './guest-recipes.ts';
import type { ImageFamily } from './images.ts';

/** Debian, which we can make from its packages, or an image that the runtime has or pulls. */
export type Base = { debian: string } | { image: string };

export interface ImageSpec {
  base: Base;
  recipe: GuestRecipe;
  description: string;
}

export interface Choice {
  /** The name of the system that the template asked for, as messages show it. */
  asked: string;
  /** The system itself. Absent if we cannot boot it. */
  official?: ImageSpec;
  /** What serves when the system itself cannot be had. */
  substitute?: ImageSpec;
}

export const DEFAULT_DEBIAN = '12';
/** The Debian releases that we build, with their suites. */
export const DEBIAN_SUITES = new Map([
  ['12', 'bookworm'],
  ['13', 'trixie'],
]);

/** Older releases have no package servers any more, or an init system that predates cgroup v2. */
const OLDEST_UBUNTU = 20.04;
const STAND_IN_RELEASES = ['1', '2', '2023'];
const LOGIN_NAMES = { 'amazon-linux': 'ec2-user', ubuntu: 'ubuntu', debian: 'admin' };

/** A base of the user's own keeps its Python as it is. */
export const OWN_BASE: GuestRecipe = { facts: { ...UNKNOWN_SYSTEM, guardsSystemPython: true } };

/** Every recipe that `choose` can give, and the one for a base of the user's own. */
export function everyRecipe(): GuestRecipe[] {
  const variants: Variant[] = ['standard', 'minimal', 'ecs', 'extended'];
  const systems: [ImageFamily, string | undefined][] = [
    ['amazon-linux-2023', undefined],
    ['debian', undefined],
    ...[undefined, ...STAND_IN_RELEASES].map((release): [ImageFamily, string | undefined] => ['stand-in', release]),
    ...[...CODE_NAMES.values()].map((release): [ImageFamily, string] => [
      release.includes('.') ? 'ubuntu' : 'debian',
      release,
    ]),
  ];
  const recipes = systems
    .flatMap(([family, release]) => variants.map((variant) => choose(family, release, variant)))
    .flatMap(({ official, substitute }) => [official, substitute].flatMap((spec) => spec?.recipe ?? []));
  return [OWN_BASE, ...new Map(recipes.map((recipe) => [JSON.stringify(recipe), recipe])).values()];
}

/** The stand-in and Debian play an image that we do not know when they are given no release. */
export function choose(family: ImageFamily, release: string | undefined, variant: Variant = 'standard'): Choice {
  switch (family) {
    case 'stand-in': {
      const isKnown = release !== undefined && STAND_IN_RELEASES.includes(release);
      const system: System | undefined = isKnown ? { distribution: 'amazon-linux', release, variant } : undefined;
      return { asked: 'Amazon Linux', official: standIn(system) };
    }
    case 'amazon-linux-2023': {
      const system: System = { distribution: 'amazon-linux', release: '2023', variant };
      return { ...pulled('Amazon Linux 2023', 'amazonlinux:2023', system), substitute: standIn(system) };
    }
    case 'debian':
      return chooseDebian(release === undefined ? undefined : { distribution: 'debian', release, variant });
    case 'ubuntu':
      return chooseUbuntu({ distribution: 'ubuntu', release: release ?? '24.04', variant });
  }
}

function chooseDebian(system: System | undefined): Choice {
  const release = system?.release ?? DEFAULT_DEBIAN;
  const asked = `Debian ${release}`;
  if (DEBIAN_SUITES.has(release)) return { asked, official: debian(release, system) };
  return { asked, substitute: debian(DEFAULT_DEBIAN, system) };
}

function chooseUbuntu(system: System): Choice {
  const asked = `Ubuntu ${system.release}`;
  const substitute = debian(DEFAULT_DEBIAN, system);
  if (Number(system.release) < OLDEST_UBUNTU) return { asked, substitute };
  return { ...pulled(asked, `ubuntu:${system.release}`, system), substitute };
}

function pulled(description: string, image: string, system: System): Choice {
  return { asked: description, official: { base: { image }, recipe: recipeFor(system), description } };
}

function debian(release: string, system: System | undefined): ImageSpec {
  const recipe = { defaultUser: LOGIN_NAMES.debian, ...recipeFor(system) };
  return { base: { debian: release }, recipe, description: `Debian ${release}` };
}

function standIn(system: System | undefined): ImageSpec {
  return {
    base: { debian: DEFAULT_DEBIAN },
    recipe: { ...recipeFor(system), defaultUser: LOGIN_NAMES['amazon-linux'], standIn: system?.release ?? 'any' },
    description: `the Amazon Linux stand-in (Debian ${DEFAULT_DEBIAN})`,
  };
}

function recipeFor(system: System | undefined): GuestRecipe {
  const { distribution } = system ?? {};
  return { facts: factsOf(system), ...(distribution && { distribution, defaultUser: LOGIN_NAMES[distribution] }) };
}
