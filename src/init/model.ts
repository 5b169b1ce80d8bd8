import type { JsonPath } from '../lib/json.ts';
import type { LeniencyName } from '../protocol/leniencies.ts';
import type { Mapping } from './value.ts';

// These types describe `AWS::CloudFormation::Init` once it has been read into steps.

export const INIT_KEY = 'AWS::CloudFormation::Init';

/** Metadata that cfn-init refuses. The message is AWS's where AWS has one; the hint is the cause and the cure. */
export class InitError extends Error {
  constructor(
    message: string,
    readonly path: JsonPath,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** Something that AWS's scripts refuse and ours accept (`lenient`), or that both ignore. */
export type Warning = ({ lenient: true; name: LeniencyName } | { lenient: false }) & {
  message: string;
  path?: JsonPath;
};

export const PACKAGE_MANAGERS = ['rpm', 'apt', 'yum', 'zypper', 'python', 'rubygems'] as const;
export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export interface Package {
  name: string;
  /** An empty list means any version. For rpm the entries are paths or URLs. */
  versions: string[];
}

export interface PackagesAction {
  kind: 'packages';
  manager: PackageManager;
  packages: Package[];
}

export interface GroupAction {
  kind: 'group';
  name: string;
  gid?: number;
  /** Whether the gid is written with a leading zero. */
  zeroPadded?: true;
}

export interface UserAction {
  kind: 'user';
  name: string;
  uid?: number;
  groups: string[];
  homeDir?: string;
}

export interface SourceAction {
  kind: 'source';
  /** The directory into which the archive is unpacked. */
  name: string;
  location: string;
}

export type FileBody =
  | { from: 'bytes'; bytes: Buffer }
  | { from: 'template'; text: string; context: Mapping }
  | { from: 'url'; url: string; authentication?: string; context?: Mapping }
  | { from: 'link'; target: string };

export interface FileAction {
  kind: 'file';
  /** The absolute path. */
  name: string;
  body: FileBody;
  /** The twelve permission bits. */
  mode?: number;
  owner?: string;
  group?: string;
}

/** A string is for `/bin/sh -c`; a list is a program and its arguments. */
export type CommandLine = string | string[];

export interface Command {
  line: CommandLine;
  test?: CommandLine;
  /** These variables replace the whole environment. */
  env?: Record<string, string>;
  cwd?: string;
  ignoreErrors: boolean;
}

export interface CommandAction {
  kind: 'command';
  name: string;
  /** With `defaults`, the attributes are complete only once that command has run on the instance. */
  command: Command | { defaults: CommandLine; attributes: Mapping };
}

/** The names of what has changed, by section. Packages are under `packages.<manager>`. */
export type Changes = Map<string, Set<string>>;

export interface ServiceAction {
  kind: 'service';
  name: string;
  manager: 'sysvinit' | 'systemd';
  enabled?: boolean;
  ensureRunning?: boolean;
  /** The service restarts if one of these changed in the same config. */
  triggers: Changes;
}

/** AWS's script finds a bad entry only on reaching it, after the steps before it have run. */
export interface InvalidAction {
  kind: 'invalid';
  error: InitError;
}

export type Action =
  PackagesAction | GroupAction | UserAction | SourceAction | FileAction | CommandAction | ServiceAction | InvalidAction;

export interface Step {
  /** The path from the root of the Metadata. */
  path: JsonPath;
  /** The title holds names only, because contents and command text may hold secrets. */
  title: string;
  action: Action;
}

export const SECTIONS = ['packages', 'groups', 'users', 'sources', 'files', 'commands', 'services'] as const;
export type Section = (typeof SECTIONS)[number];

export interface Config {
  name: string;
  /** Every section in running order, each with its steps in running order. */
  sections: Map<Section, Step[]>;
  warnings: Warning[];
}
