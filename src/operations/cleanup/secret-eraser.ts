import type { Records } from '../../diagnose/collect/sources.ts';
import { eraseSecretsOfDeleted } from '../../engine/actions/erase-secrets.ts';
import type { Stack } from '../../engine/state/records.ts';
import { messageOf } from '../../lib/host-error.ts';
import { regionOfArn } from '../../lib/regions.ts';
import { type Masker, NO_STACK } from '../../store/redactor.ts';

/** Removes from the home the copies of a secret that has been deleted, and all the secrets of a deleted stack. */
export class SecretEraser {
  /** The families that were unused at the last sweep. Before the first sweep, no request can be using any. */
  private unused: Set<string> | undefined;

  constructor(private readonly records: Records) {
    records.engine.journal.on('settled', ({ id, status, parent }) => {
      if (status === 'DELETE_COMPLETE' && !parent) this.logFailure(() => this.eraseFamily(id));
    });
    records.services.redactor.on('deleted', (rootId) => this.logFailure(() => this.eraseDeletedSecrets(rootId)));
  }

  /**
   * Forgets what to mask for each family that is deleted or was never created. That waits for a second sweep, because
   * a request may be about to create the stack, and `stackyard test` masks its results after it has deleted it.
   */
  sweep(): void {
    const { redactor, secrets } = this.records.services;
    secrets.destroyExpired();
    const rootIds = redactor.rootIds();
    for (const rootId of rootIds) redactor.forgetExpired(rootId);
    const unused = rootIds.filter((rootId) => rootId !== NO_STACK && !this.familyOf(rootId).some(this.isInUse));
    for (const rootId of unused.filter((id) => this.unused?.has(id) ?? true)) {
      this.eraseFamily(rootId);
      redactor.forget(rootId);
    }
    this.unused = new Set(unused);
  }

  /** An instance, a group or a function that a deleted stack retained can still print its secrets. */
  private readonly isInUse = ({ id, region, status }: Stack): boolean => {
    const { ec2, autoScaling, lambda } = this.records.services;
    return (
      status !== 'DELETE_COMPLETE' ||
      ec2.instances.ofStack(id).some(({ state }) => state !== 'terminated') ||
      autoScaling.groups.list(region).some(({ record }) => record.owner.stackId === id) ||
      lambda.functions.list(region).some(({ owner }) => owner?.stackId === id)
    );
  };

  private eraseFamily(rootId: string): void {
    const { engine, services } = this.records;
    if (!engine.redactor.hasSecrets(rootId)) return;
    const mask = engine.redactor.maskerFor(rootId);
    for (const stack of this.familyOf(rootId).filter(({ status }) => status === 'DELETE_COMPLETE')) {
      eraseSecretsOfDeleted(engine, stack, mask);
      this.eraseFromGuests(stack.id, mask);
    }
    services.context.store.eraseDeleted();
  }

  private eraseDeletedSecrets(rootId: string): void {
    const { engine } = this.records;
    const mask = engine.redactor.deletedMaskerFor(rootId);
    for (const id of rootId === NO_STACK ? [rootId] : this.familyOf(rootId).map((stack) => stack.id)) {
      engine.journal.eraseSecrets(id, mask);
      this.eraseFromGuests(id, mask);
    }
  }

  private eraseFromGuests(stackId: string, mask: Masker): void {
    const { ec2, guestReports, lambda, logs, runCommand } = this.records.services;
    lambda.invocations.eraseSecrets(stackId, mask);
    logs.eraseSecrets(stackId, mask);
    const instances = ec2.instances.ofStack(stackId);
    runCommand.eraseSecrets(
      stackId,
      instances.map(({ id }) => id),
      mask,
    );
    for (const instance of instances) {
      guestReports.eraseSecrets(instance.id, mask);
      if (instance.state === 'terminated') ec2.instances.eraseSecrets(instance, mask);
    }
  }

  private familyOf(rootId: string): Stack[] {
    const { stacks } = this.records.engine;
    const root = stacks.find(regionOfArn(rootId), rootId);
    return root ? stacks.family(root) : [];
  }

  /** A full disk must not fail the deletion. The sweep erases a family again before it forgets it. */
  private logFailure(erase: () => void): void {
    try {
      erase();
    } catch (error) {
      this.records.services.context.log(`Deleted secrets could not be erased: ${messageOf(error)}`);
    }
  }
}
