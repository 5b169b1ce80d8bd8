import type { Boot } from '../bootstrap/boot.ts';
import { followBoot } from '../bootstrap/follow-boot.ts';
import { ResourceInit } from '../bootstrap/resource-init.ts';
import { hole, isKnown, type Text, textAt } from '../bootstrap/text.ts';
import type { Traced } from '../bootstrap/traced.ts';
import { INIT_KEY } from '../init/model.ts';
import type { JsonPath } from '../lib/json.ts';
import { SourceMap } from '../template/source-map.ts';
import { followDocuments } from './documents.ts';
import type { Stack } from './stack.ts';

// This file finds a template's instances and groups, and follows the boot of each.

export const INSTANCE = 'AWS::EC2::Instance';
export const WAIT_CONDITION = 'AWS::CloudFormation::WaitCondition';
export const WAIT_HANDLE = 'AWS::CloudFormation::WaitConditionHandle';
export const GROUP = 'AWS::AutoScaling::AutoScalingGroup';

const USER_DATA_PATHS = new Map<string | undefined, JsonPath>([
  [INSTANCE, ['UserData']],
  ['AWS::AutoScaling::LaunchConfiguration', ['UserData']],
  ['AWS::EC2::LaunchTemplate', ['LaunchTemplateData', 'UserData']],
]);
const LAUNCH_SOURCES = ['LaunchTemplate', 'LaunchConfigurationName', 'MixedInstancesPolicy', 'InstanceId'];

/** A stack's bootstraps. */
export interface Machines {
  stack: Stack;
  inits: Map<string, ResourceInit>;
  /** Each boot, by the logical id of its instance, launch template or launch configuration. */
  boots: Map<string, Boot>;
  /** What each Command document runs, and each association that passes commands, by logical id. */
  documents: Map<string, Boot>;
}

export function machinesOf(stack: Stack): Machines {
  const inits = new Map<string, ResourceInit>();
  const boots = new Map<string, Boot>();
  for (const logicalId of stack.resources.keys()) {
    const metadata = stack.valueAt(logicalId, 'Metadata');
    if (metadata?.members?.has(INIT_KEY)) inits.set(logicalId, new ResourceInit(logicalId, metadata, stack.effort));
  }
  const surroundings = {
    initOf: (logicalId: string) => inits.get(logicalId),
    effort: stack.effort,
    locate: (yaml: string) => new SourceMap(yaml),
  };
  for (const logicalId of stack.resources.keys()) {
    if (!USER_DATA_PATHS.has(stack.typeOf(logicalId))) continue;
    boots.set(logicalId, followBoot(logicalId, decode(userDataOf(stack, logicalId)), surroundings));
  }
  return { stack, inits, boots, documents: followDocuments(stack, surroundings) };
}

export function userDataOf(stack: Stack, logicalId: string): Traced | undefined {
  const path = USER_DATA_PATHS.get(stack.typeOf(logicalId));
  return path && stack.valueAt(logicalId, 'Properties', ...path);
}

export function isBase64(text: string): boolean {
  return /^[A-Za-z\d+/\s]*(=\s*){0,2}$/.test(text);
}

export function decode(userData: Traced | undefined): Text | undefined {
  if (!userData?.text || userData.decoded) return userData?.decoded;
  const { value } = userData.text;
  return textAt(isKnown(value) && isBase64(value) ? Buffer.from(value, 'base64').toString() : hole(), userData);
}

/** The resource whose user data an instance or a group boots with. Undefined if that is outside the template. */
export function launchSourceOf(stack: Stack, logicalId: string): string | undefined {
  const hasSource = LAUNCH_SOURCES.some((key) => stack.valueAt(logicalId, 'Properties', key));
  return userDataOf(stack, logicalId) || !hasSource ? logicalId : launchSourcesOf(stack, logicalId)[0];
}

/** The template's own resources that an instance or a group takes its launch data from. */
export function launchSourcesOf(stack: Stack, logicalId: string): string[] {
  const uses = LAUNCH_SOURCES.flatMap((key) => stack.usesIn(stack.valueAt(logicalId, 'Properties', key)));
  return uses.map(({ name }) => name).filter((name) => USER_DATA_PATHS.has(stack.typeOf(name)));
}

export function bootOf({ stack, boots }: Machines, logicalId: string): Boot | undefined {
  return boots.get(launchSourceOf(stack, logicalId) ?? '');
}

/** All the text that a machine is given, whether or not it was understood. */
export function textsOf({ parts, files, scripts }: Boot): string[] {
  return [...new Set([...parts, ...files.values(), ...scripts.keys()].map(({ text }) => text.value))];
}
