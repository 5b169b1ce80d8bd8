import type { GuestImage, WarmPackage } from '../../compute/compute.ts';
import { type Resource, ResourceFailure } from '../../engine/contract.ts';
import type { Ec2, Instance } from '../../services/ec2/ec2.ts';
import { architectureOfType } from '../../services/ec2/instance-types.ts';
import { warmPackages } from './warm-packages.ts';

/** Gets an instance's image ready, and says where it differs from what AWS would boot. */
export async function prepareImage(
  resource: Resource<unknown>,
  ec2: Ec2,
  instance: Instance,
  property = 'ImageId',
): Promise<GuestImage | undefined> {
  if (!ec2.dependencies.compute) return undefined;
  // Before the build, so that a strict stack is refused at once.
  noteSubstitution(resource, instance, property, instance.imageChoice.substitution);
  const packages = warmPackagesOf(resource, instance);
  const image = await ec2.instances.prepareImage(instance, (line) => resource.progress(line), resource.abort, packages);
  noteSubstitution(resource, instance, property, image?.substitution);

  const wanted = architectureOfType(instance.type);
  const actual = process.arch === 'arm64' ? 'arm64' : 'x86_64';
  if (wanted !== actual) {
    const message = `${instance.type} is ${wanted} on AWS, and runs as ${actual} here.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'InstanceType'] });
  }
  return image;
}

/** None unless the operation is a warm one. */
export function warmPackagesOf(resource: Resource<unknown>, instance: Instance): WarmPackage[] {
  return resource.shortcuts.warm ? warmPackages(instance, (logicalId) => resource.metadataOf(logicalId)) : [];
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
