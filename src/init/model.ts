import type { JsonPath } from '../protocol/json.ts';
import type { Mapping } from './value.ts';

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
export interface Warning {
  message: string;
  lenient: boolean;
  path?: JsonPath;
}

export const PACKAGE_MANAGERS = ['rpm', 'apt', 'yum', 'zypper', 'python', 'rubygems'] as const;
export type PackageManager = (typeof PACKAGE_MANAGERS)[number];

export interface Package {
  name: string;
  /** None means any. For rpm these are paths or URLs. */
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
  /** The directory. */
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
  /** Replaces the whole environment. */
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

/** A section, or for packages `packages.<manager>`, and the names in it. */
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
  /** From the Metadata's root. */
  path: JsonPath;
  /** Made of names only: contents and command text may hold secrets. */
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
