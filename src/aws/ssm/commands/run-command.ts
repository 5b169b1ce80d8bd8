import { EventEmitter } from 'node:events';
import { messageOf } from '../../../lib/host-error.ts';
import type { Collection } from '../../../store/collection.ts';
import { type Masker, maskedMembers } from '../../../store/redactor.ts';
import type { ServiceContext } from '../../common/context.ts';
import type { Services } from '../../services.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Association, Command, Invocation, Refusal, SsmDocument } from './model.ts';

/** What Run Command and State Manager store. The code that acts on it is loaded when there is first work for it. */
export class RunCommand extends EventEmitter<{ changed: [invocation: Invocation] }> {
  /** These three are kept by region. */
  readonly documents: Collection<SsmDocument>;
  readonly associations: Collection<Association>;
  readonly commands: Collection<Command>;
  /** The names of documents whose content is unknown: given ones by region, and those of format 1 under none. */
  readonly recorded: Collection<boolean>;
  /** These are kept by instance, until it is found to be managed. */
  readonly refusals: Collection<Refusal>;
  private readonly invocations: Collection<Invocation>;
  /** The ids of the commands that each instance has been sent. */
  private readonly received: Collection<string>;
  private readonly stopping = new AbortController();
  private loaded: Promise<Dispatcher> | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly services: Services,
  ) {
    super();
    this.setMaxListeners(0);
    const { store } = context;
    this.documents = store.collection('ssm.documents');
    this.associations = store.collection('ssm.associations');
    this.commands = store.collection('ssm.commands');
    this.recorded = store.collection('ssm.recorded-documents');
    this.refusals = store.collection('ssm.refusals');
    this.invocations = store.collection('ssm.invocations');
    this.received = store.collection('ssm.received');
  }

  start(): void {
    if ([this.commands, this.associations].every((each) => each.oldestFirst().next().done)) return;
    this.dispatcher().catch((error: unknown) => this.context.log(`Run Command could not resume: ${messageOf(error)}`));
  }

  close(): void {
    this.stopping.abort();
  }

  dispatcher(): Promise<Dispatcher> {
    return (this.loaded ??= import('./dispatcher.ts').then(
      ({ Dispatcher }) => new Dispatcher(this.services, this.stopping.signal),
    ));
  }

  isRecorded(region: string, documentName: string): boolean {
    return [region, ''].some((scope) => this.recorded.get(scope, documentName));
  }

  findInvocation(commandId: string, instanceId: string): Invocation | undefined {
    return this.invocations.get(commandId, instanceId);
  }

  invocationsOf(commandId: string): Invocation[] {
    return this.invocations.list(commandId);
  }

  /** Lists what an instance has been sent, oldest first. */
  sentTo(instanceId: string): { command: Command; invocation: Invocation }[] {
    return this.received.list(instanceId).flatMap((commandId) => {
      const invocation = this.findInvocation(commandId, instanceId);
      const command = invocation && this.commands.get(invocation.region, commandId);
      return command ? { command, invocation } : [];
    });
  }

  save(invocation: Invocation): void {
    const { commandId, instanceId } = invocation;
    this.invocations.put(commandId, instanceId, invocation);
    this.received.put(instanceId, commandId, commandId);
    this.emit('changed', invocation);
  }

  forget({ id, region }: Command): void {
    for (const { instanceId } of this.invocationsOf(id)) this.received.delete(instanceId, id);
    this.invocations.clear(id);
    this.commands.delete(region, id);
  }

  /** A command goes with the last of its instances. */
  forgetInstance(instanceId: string): void {
    for (const { command } of this.sentTo(instanceId)) {
      this.invocations.delete(command.id, instanceId);
      if (this.invocations.count(command.id) === 0) this.forget(command);
    }
    this.received.clear(instanceId);
    this.refusals.clear(instanceId);
  }

  /** A stack's secrets are in what its instances were sent, and in what it had sent to any other instance. */
  eraseSecrets(stackId: string, instanceIds: string[], mask: Masker): void {
    const received = new Set(instanceIds.flatMap((id) => this.received.list(id)));
    for (const command of this.commands.all()) {
      const { id, region, association, documentOwner, sender } = command;
      const isOwn = [association?.owner, documentOwner, sender].some((owner) => owner?.stackId === stackId);
      if (!isOwn && !received.has(id)) continue;
      this.commands.put(region, id, maskedMembers(command, ['content', 'parameters', 'comment'], mask));
      for (const invocation of this.invocationsOf(id)) {
        const steps = invocation.steps.map((step) =>
          maskedMembers(step, ['stdout', 'stderr', 'ending', 'script', 'inner'], mask),
        );
        this.invocations.put(id, invocation.instanceId, { ...invocation, steps });
      }
    }
  }
}
