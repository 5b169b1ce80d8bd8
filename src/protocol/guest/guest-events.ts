import type { JsonPath } from '../../lib/json.ts';
import type { LeniencyName } from '../leniencies.ts';

/** Programs in a guest POST a JSON array of events here, on the metadata address, when the marker file exists. */
export const GUEST_EVENTS_PATH = '/stackyard/events';
export const LARGEST_EVENT_BATCH = 1024 * 1024;
/** The router says here for how many milliseconds it has held a batch. */
export const EVENTS_AGE_HEADER = 'x-stackyard-age';
export const GUEST_MARKER_FILE = '/etc/stackyard/guest';

/** Bash adds `LINE SECONDS` here when a script of the user data first comes to a line. See images/guest's bash-env. */
export const LINE_TRACE_FILE = '/run/stackyard-lines';

/** The User-Agent with which a guest ships its log files. The shipper reports its own refusals. */
export const LOG_SHIPPER_AGENT = 'CWAgent stackyard';

export const CFN_HUP_PID_FILE = '/var/run/cfn-hup.pid';
/** Whoever prompts cfn-hup may make this file first. cfn-hup removes it once it has polled and run its hooks. */
export const CFN_HUP_PROMPT_FILE = '/var/run/cfn-hup.prompt';

/** One step of cfn-init: a package manager's run, a group, user, source, file, command or service. */
export interface StepEvent {
  kind: 'step';
  state: 'started' | 'succeeded' | 'skipped' | 'failed';
  /** The resource whose Metadata is being applied. Absent when it came from a file. */
  resource?: string;
  /** Where the step is written, from the Metadata's root: `['AWS::CloudFormation::Init', config, section, ...]`. */
  path: JsonPath;
  /** The step's name for people: `yum install httpd php`, `command 01_migrate`. */
  title: string;
  /** The text of a command, with the event that says that it has started. It may hold secrets, and is never shown. */
  command?: string;
  /** When it happened, by the clock that guest and host share. Steps arrive in batches, so arrival does not tell. */
  at?: number;
  /** Why it failed. */
  message?: string;
  /** The end of what it printed. */
  output?: string;
}

/** Something worked here that AWS's own scripts refuse (`lenient`), or that they silently ignore. */
export type WarningEvent = ({ lenient: true; name: LeniencyName } | { lenient: false }) & {
  kind: 'warning';
  message: string;
  resource?: string;
  path?: JsonPath;
};

/** Sent when cloud-init's last stage, which runs the user data, starts and ends. */
export interface CloudInitEvent {
  kind: 'cloud-init';
  state: 'started' | 'finished';
  errors?: string[];
}

export type GuestEvent = StepEvent | WarningEvent | CloudInitEvent;
