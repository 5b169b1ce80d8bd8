import type { Instance } from '../../aws/ec2/ec2.ts';
import { chooseImage } from '../../aws/ec2/image-choice.ts';
import { diagnoseBootstrap } from '../../diagnose/causes/bootstrap.ts';
import { bootstrapOf } from '../../diagnose/collect/awaited-signals.ts';
import { bareFactsOf } from '../../diagnose/collect/guest-causes.ts';
import type { Sources } from '../../diagnose/collect/sources.ts';
import type { PlacedInstance } from '../../diagnose/collect/stack-family.ts';
import { endsBootstrap } from '../../diagnose/facts.ts';
import { type GuestMode, guestKindFor } from '../../lib/guest-kinds.ts';
import type { Round } from './reload.ts';

/** Swaps an instance's guest for a new one, which then begins to boot. */
export async function renewGuest(
  sources: Sources,
  guest: PlacedInstance,
  { feed, warm, guests }: Pick<Round, 'feed' | 'warm' | 'guests'>,
): Promise<void> {
  const { engine, services } = sources;
  const { ec2, guestReports } = services;
  const { instance, stack } = guest;
  const { id, logicalId = '' } = instance;
  const progress = (line: string): void => void engine.journal.emit('progress', stack, logicalId, line);

  // The old guest serves until the new one's image is there.
  const imageChoice = instance.baseImageId
    ? instance.imageChoice
    : chooseImage(instance, () => bootstrapOf(sources, instance), ec2.dependencies.imageOverrides);
  const packages = warm ? bootstrapOf(sources, instance).initPackages() : [];
  const choice = nextGuestOf(sources, instance, guests);
  const unbooted = { ...instance, ...choice, imageChoice, image: undefined };
  const image = await ec2.instances.prepareImage(unbooted, progress, feed.closed, packages);

  await ec2.instances.discardGuest(id);
  ec2.region(instance.region).instances.update(id, choice);
  guestReports.clear(id);
  await ec2.instances.boot(id, image, progress);
}

/** Chooses the kind of an instance's next guest. A virtual machine stays one, since its volumes hold data. */
export function nextGuestOf(
  sources: Sources,
  instance: Instance,
  asked: GuestMode | undefined,
): Pick<Instance, 'kind' | 'kernelNeed'> {
  if (instance.kind === 'vm') return { kind: 'vm', kernelNeed: instance.kernelNeed };
  const kernelNeed = bootstrapOf(sources, instance).kernelNeed() ?? instance.kernelNeed;
  const mode = asked ?? sources.services.ec2.dependencies.guests ?? 'auto';
  return { kind: guestKindFor(mode, kernelNeed !== undefined), kernelNeed };
}

/** Whether the guest's first boot went wrong. Running cfn-init again would not finish what its user data left undone. */
export function bootstrapFailed(sources: Sources, guest: PlacedInstance): boolean {
  const events = sources.services.guestReports.events(guest.instance.id);
  // Later reports have pushed out those of the boot, so the guest has long been in use.
  if (!events.some((event) => event.kind === 'cloud-init' && event.state === 'started')) return false;
  const end = events.findIndex(endsBootstrap);
  const facts = bareFactsOf(sources, guest, end < 0 ? events : events.slice(0, end + 1));
  return diagnoseBootstrap(facts) !== undefined;
}
