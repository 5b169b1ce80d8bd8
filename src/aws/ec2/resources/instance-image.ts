import { scriptsOfResource } from '../../../bootstrap/documents.ts';
import { ATTACHED_VOLUME, documentsFor, needOfDocument, UNIT_SANDBOX } from '../../../bootstrap/kernel-needs.ts';
import type { GuestImage, WarmPackage } from '../../../compute/images/images.ts';
import { type DeclaredResource, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import type { LeniencyName } from '../../../protocol/leniencies.ts';
import { architectureOfType } from '../../../schemas/requests/launches.ts';
import { factsOf, titleOf } from '../../../schemas/systems.ts';
import { own } from '../../../template/values.ts';
import { bootstrapOf } from '../../common/resources/bootstrap.ts';
import type { Ec2, Instance } from '../ec2.ts';
import { EMULATION_FACTOR, type GuestRequest } from '../guest-kind.ts';
import { substituteOf, systemOf } from '../image-choice.ts';
import { describeMemory, memoryOf } from '../memory.ts';

/** The Python of Debian 12, on which every substitute is built. */
const SUBSTITUTE_PYTHON = '3.11';

/** What a deployment knows about a resource's guests that their launch data does not show. */
export function guestRequestOf(resource: Resource<unknown>, hasVolume = false): GuestRequest {
  const { guests, containerLimits } = resource.shortcuts;
  const reason = containerLimits && own(containerLimits, resource.path);
  if (reason) return { guests, kernelNeed: { feature: 'unforeseen', reason } };
  const declared = resource.declared();
  const isAttachment = ({ type, dependsOn }: DeclaredResource): boolean =>
    type === 'AWS::EC2::VolumeAttachment' && dependsOn.includes(resource.logicalId);
  if (hasVolume || declared.some(isAttachment)) return { guests, kernelNeed: ATTACHED_VOLUME };
  const needs = documentsFor(resource.logicalId, declared).flatMap(({ logicalId, type, properties }) =>
    scriptsOfResource(type, properties()).flatMap((script) => {
      const need = bootstrapOf(resource, Buffer.from(`#!/bin/sh\n${script}`).toString('base64')).kernelNeed();
      return need ? needOfDocument(logicalId, need) : [];
    }),
  );
  return { guests, kernelNeed: needs[0] };
}

/** Gets an instance's image ready, and says where it differs from what AWS would boot. */
export async function prepareImage(
  resource: Resource<unknown>,
  ec2: Ec2,
  instance: Instance,
  property = 'ImageId',
): Promise<GuestImage | undefined> {
  if (!ec2.dependencies.compute) return undefined;
  // This is noted before the build, so that a strict stack is refused at once.
  noteSubstitution(resource, instance, property, instance.imageChoice.substitution);
  noteKind(resource, instance);
  const packages = warmPackagesOf(resource, instance);
  const image = await ec2.instances.prepareImage(instance, (line) => resource.progress(line), resource.abort, packages);
  noteSubstitution(resource, instance, property, image?.substitution);
  if (image?.emulated) {
    const message = `Its processor is emulated, so the stack's time-outs are ${EMULATION_FACTOR} times as long. \`stackyard doctor\` says how to get KVM.`;
    resource.progress(message);
    resource.notice({ kind: 'note', message });
  }
  if (image) noteLeniencies(resource, instance, image, property === 'ImageId' ? 'UserData' : property);

  const { mib, cappedFromMib } = memoryOf(instance.type, ec2.dependencies.compute.machines.memoryBytes);
  if (cappedFromMib) {
    const message = `${instance.type} has ${describeMemory(cappedFromMib)} of memory on AWS, and is capped at ${describeMemory(mib)} on this host.`;
    resource.notice({ kind: 'note', message, path: ['Properties', 'InstanceType'] });
  }
  const wanted = architectureOfType(instance.type);
  const actual = process.arch === 'arm64' ? 'arm64' : 'x86_64';
  if (wanted !== actual) {
    const message = `${instance.type} is ${wanted} on AWS, and runs as ${actual} here.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'InstanceType'] });
  }
  return image;
}

/** Lists the packages to install ahead of boot. There are none unless the operation uses `--warm`. */
export function warmPackagesOf(resource: Resource<unknown>, instance: Instance): WarmPackage[] {
  return resource.shortcuts.warm ? bootstrapOf(resource, instance.userData).initPackages() : [];
}

/** Says what the bootstrap uses that works differently in its guest, and so may pass only here. */
function noteLeniencies(resource: Resource<unknown>, instance: Instance, image: GuestImage, property: string): void {
  const bootstrap = bootstrapOf(resource, instance.userData);
  const note = (name: LeniencyName, message: string): void =>
    resource.notice({ kind: 'lenient', name, message, path: ['Properties', property] });

  const system = systemOf(instance);
  if (system && substituteOf({ ...instance, image }) !== undefined) {
    for (const program of bootstrap.pythonsRun()) {
      const real = factsOf(system).runtimes[program];
      if (real === undefined || real === SUBSTITUTE_PYTHON) continue;
      note(
        'runtime-version',
        `The bootstrap runs ${program}, which is ${real} on ${titleOf(system)} and ${SUBSTITUTE_PYTHON} here.`,
      );
    }
  }
  const setting = instance.kind !== 'vm' && UNIT_SANDBOX.exec(bootstrap.text)?.[1];
  if (setting)
    note(
      'unit-sandbox',
      `A container does not enforce ${setting}, so the service can use files that it cannot on AWS.`,
    );
}

/** A container's want of a sandbox or a disk has a leniency of its own, and an unused volume needs none. */
function noteKind(resource: Resource<unknown>, { kind, kernelNeed }: Instance): void {
  if (!kernelNeed) return;
  const { feature, reason } = kernelNeed;
  if (kind === 'vm') {
    const message = `It gets a virtual machine, because ${reason}.`;
    resource.progress(message);
    resource.notice({ kind: 'note', message });
  } else if (!['sandbox', 'disk', 'volume'].includes(feature)) {
    const message = `It needs a virtual machine, because ${reason}, and --guests gave it a container.`;
    resource.notice({ kind: 'lenient', name: 'container-limit', message });
  }
}

function noteSubstitution(
  resource: Resource<unknown>,
  { imageId }: Instance,
  property: string,
  message: string | undefined,
): void {
  if (!message) return;
  const path = ['Properties', property];
  if (!resource.stack.strict) return resource.notice({ kind: 'stand-in', message, path });
  throw new ResourceFailure(`Stackyard refuses a stand-in image in a strict stack. ${message}`, {
    explanation: `Start the server with --image ${imageId}=REF to boot an image of your own, or leave out --strict.`,
    path,
  });
}
