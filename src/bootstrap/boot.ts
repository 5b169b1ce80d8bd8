import type { Config, Step } from '../init/model.ts';
import type { Place } from '../template/source-map.ts';
import type { HelperCall } from './helper-call.ts';
import type { ResourceInit } from './resource-init.ts';
import type { Call, Script } from './shell/script.ts';
import type { Text } from './text.ts';
import type { Part } from './user-data.ts';

// These types describe all that a machine runs at its first boot. `follow-boot.ts` builds them.

/** `decisive`: it runs at boot, and its failure fails the bootstrap. `latent`: it runs later, if ever. */
export type Reach = 'decisive' | 'possible' | 'latent';

export interface CallEvent {
  kind: 'call';
  call: Call;
  helper?: HelperCall;
  script: Script;
  reach: Reach;
  /** Where a relative path starts, if that is known. */
  folder?: string;
  /** The file that it runs, if the bootstrap wrote that. */
  runs?: WrittenFile;
  /** What it sets off: a script's calls, or cfn-init's configSets. */
  children: BootEvent[];
}

export interface StepEvent {
  kind: 'step';
  init: ResourceInit;
  step: Step;
  reach: Reach;
  children: BootEvent[];
}

export type BootEvent =
  | CallEvent
  | StepEvent
  | { kind: 'user-data' | 'configSet' | 'document-step'; name: string; place: Place; children: BootEvent[] }
  | { kind: 'config'; name: string; place: Place; config: Config; children: BootEvent[] };

export interface WrittenFile {
  path: string;
  text: Text;
  /** Init gave it no execute bit, and nothing has been seen to change that. With no mode, a file keeps an old one's. */
  unexecutable?: false | 'if new' | 'always';
}

/** What a machine does when it first starts, as far as its template tells. */
export interface Boot {
  /** The instance, launch configuration or launch template that holds the user data. */
  logicalId: string;
  parts: Part[];
  /** The boot's events as a tree, in running order. */
  events: BootEvent[];
  /** The events as a flat list, followed by the latent ones. */
  timeline: BootEvent[];
  scripts: Map<Script, Reach>;
  files: Map<string, WrittenFile>;
  /** Each Init that cfn-init is run on. */
  inits: Map<ResourceInit, Reach>;
  /** Some call of cfn-init could not be followed. */
  lostTrack: boolean;
}

export function callsOf({ timeline }: Boot): CallEvent[] {
  return timeline.filter((event) => event.kind === 'call');
}

export function stepEventsOf({ timeline }: Boot): StepEvent[] {
  return timeline.filter((event) => event.kind === 'step');
}
