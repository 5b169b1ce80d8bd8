// Failures that come from the image: what the real one lacks too, and what only its substitute lacks.
import { programsIn } from '../../bootstrap/shell/statements.ts';
import { cureForMissing, cureForPackage, cureForService, factsOf, HELPERS, titleOf } from '../../schemas/systems.ts';
import type { BootstrapFacts, Obstacle } from '../facts.ts';
import type { Command } from './commands.ts';
import { obstacleTo } from './obstacles.ts';
import { describeLine, failedLines } from './script.ts';

/** How bash, dash, sudo and env say that there is no such program. */
const NOT_FOUND = /([\w./-]+)'?: (?:command not found|not found|No such file or directory)$/gm;
const NO_PACKAGE =
  /(?:Unable to locate package|No package|No match for argument:|does not have|conflicts with) (\S+)|Package '(\S+)' has no installation|not available[^:\n]*: (\S+)/g;
const NO_SERVICE = /(?:Unit (?:file )?|(?:enable|start|on) service )([\w-]+)|^([\w-]+): unrecognized service/gm;
/** How the guest's own front ends say that they have met a limit. */
const OWN_LIMIT = /Stackyard cannot .*|apt, which Stackyard's stand-in .*/;
/** Only our own images have the helper that stands for NFS. */
const NFS_FAILURE = /mount\.nfs4?: (?!.*(resolve|mount point|option))/;
const PYTHON_2 = /Missing parentheses in call to|multiple exception types|No module named '(urllib2|ConfigParser)'/;
const GUARDED_PYTHON = 'Pass --break-system-packages to pip, or use a virtual environment.';

const namesIn = (text: string, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern), (match) => match.slice(1).join(''));
const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export function imageObstacle(facts: BootstrapFacts, command: Command): Obstacle | undefined {
  // The log is shared by the whole script, so a complaint counts only if this command has its subject.
  const words = new Set(command.text.split(/[^\w.+-]+/).flatMap((word) => [word, word.replace(/\.service$/, '')]));
  const named = (pattern: RegExp): string[] => namesIn(command.output, pattern).filter((name) => words.has(name));
  const programs = programsIn(command.text);
  const missing = namesIn(command.output, NOT_FOUND).filter((path) => programs.includes(baseName(path)));
  const packages = named(NO_PACKAGE);

  const helper = missing.find((path) => HELPERS.includes(baseName(path)));
  if (helper) return absentHelper(facts, helper);
  const { system } = facts;
  const cure =
    system &&
    [
      ...missing.map((path) => cureForMissing(system, baseName(path))),
      ...packages.map((name) => cureForPackage(system, name)),
      ...named(NO_SERVICE).map((name) => cureForService(system, name)),
    ].find(Boolean);
  if (cure) return { cause: 'not-on-image', message: cure };

  const limit = limitOfSubstitute(facts, command, [...missing.map(baseName), ...named(NO_SERVICE)], packages);
  return limit ? { cause: 'substitute-image', message: `${limit} That says nothing of what AWS would do.` } : undefined;
}

/** A script that goes on after cfn-signal was not found ends well, and sends nothing. */
export function absentSignaller(facts: BootstrapFacts): Obstacle | undefined {
  const path = namesIn(facts.userDataOutput, NOT_FOUND).find((each) => baseName(each) === 'cfn-signal');
  return path === undefined ? undefined : absentHelper(facts, path);
}

function absentHelper(facts: BootstrapFacts, path: string): Obstacle | undefined {
  const { system, userData } = facts;
  const install = failedLines(facts).find(({ text }) => /cfn.bootstrap/.test(text));
  if (install) {
    const obstacle =
      obstacleTo(facts, install) ?? imageObstacle(facts, { ...install, text: withoutHelpers(install.text) });
    const failure = `The helper scripts were not installed: the user data failed at ${describeLine(install)}.`;
    const advice = obstacle?.message ?? (install.output.includes('externally-managed') ? GUARDED_PYTHON : '');
    return { cause: 'not-on-image', ...obstacle, message: `${failure} ${advice}`.trimEnd() };
  }
  if (!system) return undefined;
  const isInstalled = /^[^#\n]*cfn.bootstrap/m.test(userData);
  const cure = isInstalled ? undefined : cureForMissing(system, baseName(path));
  const where =
    system.distribution === 'amazon-linux'
      ? 'Its package puts the helper scripts in /opt/aws/bin.'
      : "pip puts the helper scripts in /usr/local/bin, or in its virtual environment's bin. Call them there, or link them.";
  return { cause: 'not-on-image', message: cure ?? `${titleOf(system)} has no ${path}. ${where}` };
}

/** Keeps an install that also calls a helper from being explained by itself. */
function withoutHelpers(text: string): string {
  return text.replace(/cfn-(init|signal|get-metadata|hup)/g, '');
}

function limitOfSubstitute(
  { system, substitute, isOwnDisk }: BootstrapFacts,
  { text, output, inexact }: Command,
  programs: string[],
  packages: string[],
): string | undefined {
  const lastLines = inexact ? output : output.trimEnd().split('\n').slice(-4).join('\n');
  const isInstaller = /\b(yum|dnf|rpm|snap|install)\b/.test(text);
  if (isInstaller && OWN_LIMIT.test(lastLines)) return "The command met a limit of Stackyard's image.";
  if (isOwnDisk && /\bmount\b/.test(text) && NFS_FAILURE.test(lastLines))
    return 'Here a disk image of your own cannot mount EFS.';
  const real = system ? titleOf(system) : 'the real image';
  const omitted = programs.find((program) => factsOf(system).omitted.includes(program));
  if (omitted) return `${real} has ${omitted}, and Stackyard's image of it does not until the template installs it.`;
  if (substitute === undefined) return undefined;

  const played = `Here ${substitute} plays ${real}`;
  const { python, python3 } = factsOf(system).runtimes;
  if (PYTHON_2.test(lastLines) && (python === '2.7' || !system) && !/\bpython3/.test(text)) {
    return `${played}, and has no Python 2.`;
  }
  if (python3 && programs.includes(`python${python3}`)) return `${played}, and has no Python ${python3}.`;
  // The stand-in knows Amazon Linux's package names. Debian knows only its own.
  if (!substitute.startsWith('Debian')) return undefined;
  if (packages[0]) return `${played}, and has no package ${packages[0]}, which ${real} may have.`;
  return !inexact && /add-apt-repository.* (ppa:|universe|multiverse)/.test(text)
    ? `${played}, and cannot use Ubuntu's repositories.`
    : undefined;
}
