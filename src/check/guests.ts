import { ASSOCIATION } from '../bootstrap/documents.ts';
import {
  ATTACHED_VOLUME,
  documentsFor,
  kernelNeedOf,
  needOfDocument,
  needOfVolumes,
  type PlacedNeed,
} from '../bootstrap/kernel-needs.ts';
import { isKnown } from '../bootstrap/text.ts';
import { type GuestMode, guestKindFor } from '../lib/guest-kinds.ts';
import type { PlannedGuest } from '../protocol/control/plan.ts';
import { usesOfResource } from '../template/functions/uses.ts';
import type { SourceMap } from '../template/source-map.ts';
import { bootOf, GROUP, INSTANCE, launchSourcesOf, type Machines } from './machines.ts';
import type { Stack } from './stack.ts';

// This file foresees which kind of guest each instance and group of a template gets.

/** Gives undefined for a resource that has no guests. */
export function guestOf(
  machines: Machines,
  logicalId: string,
  source: SourceMap,
  mode: GuestMode = 'auto',
): PlannedGuest | undefined {
  const { stack } = machines;
  if (![INSTANCE, GROUP].includes(stack.typeOf(logicalId) ?? '')) return undefined;
  const boot = bootOf(machines, logicalId);
  const need =
    (boot && kernelNeedOf(boot)) ??
    mappedVolume(stack, logicalId) ??
    attachedVolume(stack, logicalId) ??
    needOfDocuments(machines, logicalId);
  const kind = guestKindFor(mode, need !== undefined);
  return need ? { kind, need: need.reason, line: source.positionOf(need.place).line } : { kind };
}

function needOfDocuments({ stack, documents }: Machines, machine: string): PlacedNeed | undefined {
  if (documents.size === 0) return undefined;
  const resources = [...stack.resources].map(([logicalId, definition]) => {
    const type = stack.typeOf(logicalId) ?? '';
    const uses = type === ASSOCIATION ? usesOfResource(logicalId, definition, stack.taken) : [];
    return { logicalId, type, dependsOn: uses.map(({ name }) => name) };
  });
  for (const { logicalId } of documentsFor(machine, resources)) {
    const boot = documents.get(logicalId);
    const need = boot && kernelNeedOf(boot);
    if (need) return needOfDocument(logicalId, need);
  }
  return undefined;
}

function mappedVolume(stack: Stack, logicalId: string): PlacedNeed | undefined {
  const mappings = [logicalId, ...launchSourcesOf(stack, logicalId)]
    .flatMap((each) => [[each], [each, 'LaunchTemplateData']])
    .map(([each = '', ...path]) => stack.valueAt(each, 'Properties', ...path, 'BlockDeviceMappings')?.members)
    .find((members) => members?.size);
  for (const { members, path } of mappings?.values() ?? []) {
    const device = members?.has('Ebs') && !members.has('NoDevice') ? members.get('DeviceName')?.text?.value : undefined;
    // A name that is not known yet is nearly always that of the image's root.
    const isKept = members?.get('Ebs')?.members?.get('DeleteOnTermination')?.text?.value === 'false';
    const need = device ? needOfVolumes(isKnown(device) ? [device] : [], isKept) : undefined;
    if (need) return { ...need, place: { path } };
  }
  return undefined;
}

function attachedVolume(stack: Stack, logicalId: string): PlacedNeed | undefined {
  const declared = stack.valueAt(logicalId, 'Properties', 'Volumes');
  const attachments = stack
    .ofType('AWS::EC2::VolumeAttachment')
    .map((each) => stack.valueAt(each, 'Properties', 'InstanceId'));
  const value = declared?.members?.size
    ? declared
    : attachments.find((each) => stack.usesIn(each).some(({ name }) => name === logicalId));
  return value && { ...ATTACHED_VOLUME, place: { path: value.path } };
}
