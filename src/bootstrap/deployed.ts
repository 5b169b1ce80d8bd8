import { INIT_KEY } from '../init/model.ts';
import type { Json, JsonObject } from '../lib/json.ts';
import { objectOf } from '../template/values.ts';
import { handsOnStackName, hasUnreadCode, runsDownloadedScript, unreadTextsOf } from './blind-spots.ts';
import { type Boot, callsOf, stepEventsOf } from './boot.ts';
import { Effort } from './effort.ts';
import { followBoot } from './follow-boot.ts';
import { type KernelNeed, kernelNeedOf } from './kernel-needs.ts';
import { ResourceInit } from './resource-init.ts';
import { SIGNALLING, sendsSignal, signalsOf } from './signals.ts';
import { isKnown, textAt } from './text.ts';
import { computed } from './traced.ts';

// This file reads a launched instance's bootstrap, to learn what it signals and which packages it installs.

const HANDLE_URL = /https:\/\/cloudformation-waitcondition-[\w.-]+\/arn%3A[\w%/.-]+\?[\w%=&-]+/g;
/** An https URL in base64, as the CDK and AWS's older samples pass a handle. */
const ENCODED_URL = /aHR0cHM6Ly9[\w+/=]+/g;
/** Matches a package's name, and not an option, a URL, a file, a pattern or a group. */
const PLAIN_PACKAGE_NAME = /^(?!.*\.(rpm|deb)$)[a-z\d]([\w.+-]*[\w+])?$/i;
const PACKAGE_MANAGERS = {
  yum: /\b(yum|dnf|rpm|amazon-linux-extras)\b/,
  apt: /\b(apt|apt-get|aptitude|dpkg|add-apt-repository|snap)\b/,
};
/** These modules do the same in every version of Python. */
const STANDARD_TOOL =
  /^(-V|--version|-m ?(http\.server|SimpleHTTPServer|json\.tool|venv|pip|ensurepip|easy_install))\b/;

export interface BootstrapSource {
  /** The user data in base64, as EC2 holds it. */
  userData: string | undefined;
  stack: { id: string; name: string };
  /** The Metadata of the machine's own resource, and of the launch template or configuration that it came from. */
  ownMetadata: JsonObject[];
  /** The Metadata of any resource of the stack that has been begun. */
  metadataOf: (logicalId: string) => JsonObject | undefined;
}

/** A bootstrap whose values are all resolved, read in the same way as `check` reads it in the template. */
export class DeployedBootstrap {
  /** All that the machine is given, whether or not it runs. */
  readonly text: string;
  private readonly boot: Boot;
  private readonly stackName: string;
  /** The text that may run, and that could not be followed. */
  private readonly unread: string[];
  /** The names of the package managers in the Init that may run, and that could not be followed. */
  private readonly unfollowedSections: string[];

  constructor({ userData = '', stack, ownMetadata, metadataOf }: BootstrapSource) {
    this.stackName = stack.name;
    const effort = new Effort();
    const inits = new Map<string, ResourceInit>();
    const initOf = (logicalId: string): ResourceInit | undefined => {
      const metadata = metadataOf(logicalId);
      if (metadata && INIT_KEY in metadata && !inits.has(logicalId)) {
        inits.set(logicalId, new ResourceInit(logicalId, computed(metadata, []), effort));
      }
      return inits.get(logicalId);
    };
    const script = Buffer.from(userData, 'base64').toString();
    this.boot = followBoot('', textAt(script, { path: [] }), { initOf, effort, stackNames: [stack.name, stack.id] });

    const metadata = [...ownMetadata, ...[...inits.values()].map((init) => init.metadata.json)].flatMap(stringsIn);
    this.text = [script, ...metadata].join('\n');
    // A resource with no user data of its own boots from a launch template, which may run its Init.
    const mayRunAnyInit = this.boot.lostTrack || script === '';
    this.unread = effort.exhausted ? [this.text] : [...unreadTextsOf(this.boot), ...(mayRunAnyInit ? metadata : [])];
    const configs = mayRunAnyInit ? ownMetadata.flatMap((each) => Object.values(objectOf(each[INIT_KEY]))) : [];
    this.unfollowedSections = configs.flatMap((config) => Object.keys(objectOf(objectOf(config).packages)));
  }

  /** The logical ids that it signals. Where a signal's resource cannot be read, any word near it may be the one. */
  signalledResources(): Set<string> {
    const named = signalsOf(this.boot).map(({ resource }) => resource);
    const refused = callsOf(this.boot).filter(({ call, helper }) => sendsSignal(call) && helper?.misuse);
    const unclear = [
      ...(named.every(isKnown) ? this.unread.filter((text) => SIGNALLING.test(text)) : [this.text]),
      ...refused.flatMap(({ call }) => call.words),
    ];
    return new Set([...named.filter(isKnown), ...unclear.flatMap((text) => text.match(/[A-Za-z\d]+/g) ?? [])]);
  }

  /**
   * Whether it probably signals a resource that it does not name: one whose logical id it finds out as it runs, or one
   * that is named in code which cannot be read: a downloaded script, or any that is given the stack's name.
   */
  signalsUnnamed(): boolean {
    const readsOwnId = this.text.includes('aws:cloudformation:logical-id');
    return (
      signalsOf(this.boot).some(({ resource }) => !isKnown(resource)) ||
      (readsOwnId && this.unread.some((text) => SIGNALLING.test(text))) ||
      (hasUnreadCode(this.boot) && handsOnStackName(this.boot, this.stackName)) ||
      (runsDownloadedScript(this.boot) && signalsOf(this.boot).length === 0)
    );
  }

  /** The URLs of the wait handles that it has been given. */
  signalledHandles(): string[] {
    return handlesIn(this.text);
  }

  /** Whether it runs a download, or a program in another language than shell. */
  runsUnreadCode(): boolean {
    return (
      this.boot.lostTrack || hasUnreadCode(this.boot) || this.boot.parts.some(({ format }) => format === 'foreign')
    );
  }

  /** The first thing that it does which a container cannot. */
  kernelNeed(): KernelNeed | undefined {
    const need = kernelNeedOf(this.boot);
    return need && { feature: need.feature, reason: need.reason };
  }

  /** The families of package managers that it runs, or may run in code that could not be followed. */
  packageManagers(): string[] {
    const programs = callsOf(this.boot).map(({ call }) => call.program);
    const sections = stepEventsOf(this.boot).flatMap(({ step: { action } }) =>
      action.kind === 'packages' ? action.manager : [],
    );
    const named = (texts: string[]): string[] =>
      Object.entries(PACKAGE_MANAGERS).flatMap(([name, pattern]) =>
        texts.some((text) => pattern.test(text)) ? name : [],
      );
    const used = named([...programs, ...sections]);
    return used.length > 0 ? used : named([...this.unread, ...this.unfollowedSections]);
  }

  /** The names, `python` or `python3`, under which it runs code of its own with the system's Python. */
  pythonsRun(): ('python' | 'python3')[] {
    const calls = callsOf(this.boot).map(({ call }) => call.words.join(' '));
    const texts = [...this.boot.parts, ...this.boot.files.values()].map(({ text }) => text.value);
    const starts = texts.flatMap((text) =>
      Array.from(text.matchAll(/^(?:#! ?|ExecStart=)(.*)/gm), ([, line = '']) => line),
    );
    const names = [...calls, ...starts].flatMap((line) => {
      const [, name, rest = ''] = /^(?:\/usr\/bin\/(?:env )?)?(python3?)(?: +(.*))?$/.exec(line) ?? [];
      return name && !STANDARD_TOOL.test(rest) ? name : [];
    });
    return (['python', 'python3'] as const).filter((name) => names.includes(name));
  }

  /** The system packages that its calls of cfn-init ask for by plain name, in any version. */
  initPackages(): `${'yum' | 'apt'}:${string}`[] {
    const packages = stepEventsOf(this.boot).flatMap(({ step: { action }, reach }) => {
      if (reach === 'latent' || action.kind !== 'packages') return [];
      const { manager } = action;
      if (manager !== 'yum' && manager !== 'apt') return [];
      return action.packages
        .filter(({ name, versions }) => versions.length === 0 && PLAIN_PACKAGE_NAME.test(name))
        .map(({ name }) => `${manager}:${name}` as const);
    });
    return [...new Set(packages)].sort();
  }
}

/** The URLs of the wait handles in a text. */
export function handlesIn(text: string): string[] {
  const decoded = (text.match(ENCODED_URL) ?? []).map((each) => Buffer.from(each, 'base64').toString());
  return [...new Set([text, ...decoded].flatMap((each) => each.match(HANDLE_URL) ?? []))];
}

function stringsIn(value: Json): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  // A command in list form is one line.
  const isWords = Array.isArray(value) && value.every((item) => typeof item === 'string');
  return isWords ? [value.join(' ')] : Object.values(value).flatMap(stringsIn);
}
