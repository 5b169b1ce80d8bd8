import { containerLimitIn } from '../../diagnose/causes/guest-limits.ts';
import { bootstrapOf } from '../../diagnose/collect/awaited-signals.ts';
import { examine } from '../../diagnose/collect/examine.ts';
import { instancesOf, type PlacedInstance } from '../../diagnose/collect/stack-family.ts';
import { isTrouble } from '../../diagnose/facts.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Deployer } from '../dependencies.ts';
import { renewGuest } from '../dev/fresh-guest.ts';
import type { Feed } from '../stacks/activity.ts';
import { awaitDocuments } from './await-documents.ts';
import { awaitGuests } from './await-guests.ts';

/** The reason why each resource needs a virtual machine, by the resource's path. */
type Limits = Record<string, string>;

/** A generated name has this suffix, and no later resource can want it. */
const GENERATED_NAME = /-[a-z\d]{12}\b/i;
const ANOTHER_TRY_MAY_FOLLOW = ['CREATE_FAILED', 'UPDATE_FAILED', 'ROLLBACK_COMPLETE', 'UPDATE_ROLLBACK_COMPLETE'];

/**
 * Gives virtual machines to the containers of one deployment that met a limit in code that could not be read ahead. It
 * is made as the deployment starts, because a guest that was there before may hold data, and is never replaced.
 */
export class MachineFallback {
  private readonly startedAt = Date.now();
  private readonly earlierInstances: Set<string>;
  private readonly earlierRetained: Set<string>;

  constructor(
    private readonly deployer: Deployer,
    private readonly request: DeployRequest,
    private readonly feed: Feed,
    stack: Stack | undefined,
    /** `dev` gives old instances fresh guests. */
    private readonly renewsGuests: boolean,
  ) {
    this.earlierInstances = new Set(stack && instancesOf(deployer, stack).map(({ instance }) => instance.id));
    this.earlierRetained = new Set(deployer.engine.retained.all().map(({ physicalId }) => physicalId));
  }

  /** For a stack that is complete: swaps the guests, and waits for their bootstraps. Gives warnings. */
  async replaceContainers(root: Stack): Promise<string[]> {
    const { deployer, request, feed } = this;
    const limits = new Map(Object.entries(await this.limitsMet(root, true)));
    if (limits.size === 0) return [];
    const notes = [...limits].map(([resource, reason]) => `${resource}: It gets a virtual machine, because ${reason}.`);
    for (const note of notes) feed.note(note);
    const isAffected = ({ resource, instance }: PlacedInstance): boolean =>
      limits.has(resource) && instance.state === 'running';
    const guests = this.newContainers(root).filter(isAffected);
    await Promise.all(
      guests.map((guest) => {
        const kernelNeed = { feature: 'unforeseen', reason: limits.get(guest.resource)! } as const;
        return renewGuest(deployer, { ...guest, instance: { ...guest.instance, kernelNeed } }, { ...request, feed });
      }),
    );
    const renewed = instancesOf(deployer, root).filter(({ resource }) => limits.has(resource));
    const unfinished = await awaitGuests(deployer, renewed, this.startedAt, feed.closed);
    return [...notes, ...unfinished, ...(await awaitDocuments(deployer, root, this.startedAt, feed.closed))];
  }

  /** For a stack that has failed: gives the limits besides the `known` ones, if deploying it again can get past them. */
  async limitsForAnotherTry(root: Stack, known: Limits): Promise<Limits | undefined> {
    if (!ANOTHER_TRY_MAY_FOLLOW.includes(root.status)) return undefined;
    const limits = Object.entries(await this.limitsMet(root, false)).filter(
      ([resource]) => !Object.hasOwn(known, resource),
    );
    if (limits.length === 0) return undefined;
    const retained = this.retainedName();
    const next = retained
      ? `The stack is not deployed again, because the rollback has retained ${retained}, whose name is now taken.`
      : 'Deploying again.';
    for (const [resource, reason] of limits)
      this.feed.note(`${resource} needs a virtual machine, because ${reason}. ${next}`);
    return retained ? undefined : Object.fromEntries(limits);
  }

  private newContainers(root: Stack): PlacedInstance[] {
    return instancesOf(this.deployer, root).filter(({ instance: { id, image, kind, renewed, launchedAt } }) => {
      const isNew = !this.earlierInstances.has(id) || (this.renewsGuests && renewed && launchedAt >= this.startedAt);
      return image && kind !== 'vm' && isNew;
    });
  }

  private async limitsMet(root: Stack, isComplete: boolean): Promise<Limits> {
    const { deployer } = this;
    const { ec2, guestReports } = deployer.services;
    if ((this.request.guests ?? ec2.dependencies.guests ?? 'auto') !== 'auto') return {};
    const guests = this.newContainers(root);
    const mayHaveFailed = ({ instance }: PlacedInstance): boolean =>
      !isComplete || guestReports.events(instance.id).some(isTrouble);
    const causes = guests.some(mayHaveFailed) ? (await examine(deployer, root, this.startedAt)).causes : [];
    const limits = guests.map(async ({ instance, resource }): Promise<[string, string][]> => {
      const failure = causes.find(({ instanceId }) => instanceId === instance.id);
      // A script that ignores errors passes without what it was refused.
      if (!failure && !(isComplete && bootstrapOf(deployer, instance).runsUnreadCode())) return [];
      const logs = await ec2.instances.logs(instance.id).catch(() => []);
      const text = [failure?.output, ...logs.flatMap((log) => (log.name.startsWith('/') ? log.text : []))].join('\n');
      const isCause = failure?.cause === 'guest-limit';
      const what = containerLimitIn(text, { orHarmless: isCause }) ?? (isCause ? 'do all that it asks' : undefined);
      return what ? [[resource, `its bootstrap was tried in a container, which cannot ${what}`]] : [];
    });
    return Object.fromEntries((await Promise.all(limits)).flat());
  }

  private retainedName(): string | undefined {
    const { retained, environment } = this.deployer.engine;
    return retained
      .all()
      .filter(({ physicalId }) => !this.earlierRetained.has(physicalId) && !GENERATED_NAME.test(physicalId))
      .find(({ type }) => environment.handlerFor(type).nameProperty)?.logicalId;
  }
}
