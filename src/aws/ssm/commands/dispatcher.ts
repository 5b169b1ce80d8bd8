import { EventEmitter, once, setMaxListeners } from 'node:events';
import { ApiError, withExplanation } from '../../../lib/api-error.ts';
import { messageOf } from '../../../lib/host-error.ts';
import { Serial } from '../../../lib/serial.ts';
import { timeLimit } from '../../../lib/time-limit.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { slownessOf } from '../../ec2/guest-kind.ts';
import type { Services } from '../../services.ts';
import { dueCommands, isCurrent } from './associations.ts';
import { killSteps, orchestrationFolder } from './guest.ts';
import { progressOf, type Standing, standingOf } from './managed.ts';
import {
  type Command,
  hasEnded,
  hasFailed,
  type Invocation,
  type Status,
  type StepRun,
  type Unmanaged,
} from './model.ts';
import { deliverOutput } from './output.ts';
import { type BoundDocument, bindDocument } from './parameters.ts';
import { pendingSteps, runSteps, statusOfSteps } from './steps.ts';

/** How much of a step's output AWS keeps. */
const KEPT = { stdout: 24_000, stderr: 8000, ending: 4096 };
/** This is our limit for a region, past which the oldest commands are forgotten. */
const MOST_COMMANDS = 5000;
const FINDINGS_KEPT = 8;
const PAUSE_MS = { first: 250, most: 30_000 };
/** An instance that was managed this lately is not asked again. */
const FRESH_MS = 2000;
/** How often associations look for instances whose tags have come to match. */
const SWEEP_MS = 5000;
/** On AWS the agent takes a while to register, in which short user data ends. Two installs at once may collide. */
const HEAD_START_MS = 10_000;

/** Delivers commands and associations to instances, and carries them out. After a restart it goes on where it was. */
export class Dispatcher {
  private readonly running = new Map<string, AbortController>();
  private readonly lastManaged = new Map<string, { at: number; standing: Standing }>();
  private readonly events = new EventEmitter<{ wake: [] }>().setMaxListeners(0);
  private readonly associationTurns = new Serial();
  private wakes = 0;

  constructor(
    private readonly services: Services,
    private readonly stopping: AbortSignal,
  ) {
    const { guestReports, runCommand, ec2 } = services;
    setMaxListeners(0, stopping);
    guestReports.on('report', (_, { event }) => event.kind === 'cloud-init' && this.wake());
    const timer = setInterval(() => this.applyAssociations(), SWEEP_MS).unref();
    stopping.addEventListener('abort', () => clearInterval(timer));
    void ec2.recovered.then(() => {
      if (stopping.aborted) return;
      for (const [, command] of runCommand.commands.oldestFirst()) this.dispatch(command);
      this.applyAssociations();
    });
  }

  /** Has everything that waits for an instance look at it again. */
  wake(): void {
    this.wakes++;
    this.applyAssociations();
    this.events.emit('wake');
  }

  async standingOf(instance: Instance): Promise<Standing> {
    for (const [id, { at }] of this.lastManaged) if (Date.now() - at > FRESH_MS) this.lastManaged.delete(id);
    const known = instance.state === 'running' && this.lastManaged.get(instance.id)?.standing;
    const standing = known || (await standingOf(this.services, instance));
    if (standing.state !== 'managed' || known || this.stopping.aborted) return standing;
    this.lastManaged.set(instance.id, { at: Date.now(), standing });
    this.services.runCommand.refusals.clear(instance.id);
    return standing;
  }

  send(command: Command, instanceIds: string[]): void {
    const { runCommand } = this.services;
    const { id: commandId, region } = command;
    runCommand.commands.put(region, commandId, command);
    for (const instanceId of instanceIds)
      runCommand.save({ commandId, region, instanceId, status: 'Pending', steps: [] });
    if (runCommand.commands.count(region) > MOST_COMMANDS) this.forgetOldest(region);
    this.dispatch(command);
  }

  async cancel(invocation: Invocation): Promise<void> {
    const { commandId, instanceId } = invocation;
    if (hasEnded(invocation)) return;
    this.running.get(`${commandId} ${instanceId}`)?.abort();
    this.end(invocation, 'Cancelled');
    if (invocation.steps.length > 0) await killSteps(this.services, instanceId, commandId);
  }

  applyAssociations(): void {
    if (this.stopping.aborted) return;
    try {
      for (const command of dueCommands(this.services)) this.send(command, command.instanceIds);
    } catch (error) {
      this.services.context.log(`Associations could not be applied: ${messageOf(error)}`);
    }
  }

  /** An association's command stays, since it is the record that the association has run. */
  private forgetOldest(region: string): void {
    const { runCommand } = this.services;
    for (const [, command] of runCommand.commands.oldestFirst()) {
      if (command.region !== region || command.association || !runCommand.invocationsOf(command.id).every(hasEnded))
        continue;
      return runCommand.forget(command);
    }
  }

  /** Starts as many of a command's invocations as its MaxConcurrency and MaxErrors allow. */
  private dispatch(command: Command): void {
    const all = this.services.runCommand.invocationsOf(command.id);
    const amount = (limit: string): number =>
      limit.endsWith('%') ? Math.floor((all.length * Number.parseInt(limit, 10)) / 100) : Number(limit);
    const isOver = all.filter(hasFailed).length > amount(command.maxErrors);
    for (const invocation of all
      .filter((each) => !hasEnded(each))
      .slice(0, isOver ? undefined : Math.max(1, amount(command.maxConcurrency)))) {
      const key = `${command.id} ${invocation.instanceId}`;
      if (this.running.has(key)) continue;
      if (isOver && invocation.status === 'Pending') this.end(invocation, 'Cancelled', 'Terminated');
      else void this.carryOut(key, command, invocation);
    }
  }

  private async carryOut(key: string, command: Command, invocation: Invocation): Promise<void> {
    const cancelled = new AbortController();
    const abort = AbortSignal.any([cancelled.signal, this.stopping]);
    this.running.set(key, cancelled);
    try {
      await this.services.context.store.synced();
      await this.services.ec2.recovered;
      if (invocation.status === 'InProgress' || (await this.deliver(command, invocation, abort))) {
        const run = (): Promise<void> => this.run(command, invocation, abort);
        // An agent runs one association at a time.
        await (command.association ? this.associationTurns.runFor(invocation.instanceId, run) : run());
      }
    } catch (error) {
      if (!abort.aborted) this.fail(invocation, error);
    }
    this.running.delete(key);
    if (!this.stopping.aborted) this.dispatch(command);
  }

  /** Waits until the instance is managed. It ends the invocation instead, and gives false, if there is no more point. */
  private async deliver(command: Command, invocation: Invocation, abort: AbortSignal): Promise<boolean> {
    const { services } = this;
    for (let pause = PAUSE_MS.first; ; pause = Math.min(pause * 1.5, PAUSE_MS.most)) {
      abort.throwIfAborted();
      const { wakes } = this;
      const instance = services.ec2.instances.find(invocation.instanceId);
      if (!instance || /^(shutting-down|terminated)$/.test(instance.state) || !isCurrent(services, command)) {
        this.end(invocation, 'Cancelled', 'Terminated');
        return false;
      }
      if (!command.association && Date.now() > command.requestedAt + command.timeoutSeconds * 1000) {
        this.end(invocation, 'TimedOut', 'DeliveryTimedOut');
        return false;
      }
      const { startedAt = Infinity, hasEnded: isBooted } = progressOf(services, instance);
      const mayBegin =
        !command.association || isBooted || Date.now() - startedAt > HEAD_START_MS * slownessOf(instance);
      const standing = mayBegin ? await this.standingOf(instance) : undefined;
      abort.throwIfAborted();
      if (standing?.state === 'managed') {
        invocation.unmanaged = invocation.findings = undefined;
        services.runCommand.save(invocation);
        return true;
      }
      if (standing?.state === 'unmanaged') this.noteUnmanaged(invocation, standing);
      if (standing?.state !== 'unmanaged' || !standing.isSettled) pause = Math.min(pause, 2000);
      const signal = timeLimit(pause / 1000, abort);
      if (wakes === this.wakes) await once(this.events, 'wake', { signal }).catch(() => {});
    }
  }

  private noteUnmanaged(invocation: Invocation, unmanaged: Unmanaged): void {
    const { findings = [] } = invocation;
    const gist = ({ message, drops }: Unmanaged): string => [message, drops?.map(({ by }) => by)].join();
    const isNew = findings.length === 0 || gist(findings.at(-1)!) !== gist(unmanaged);
    invocation.findings = isNew ? [...findings, unmanaged].slice(-FINDINGS_KEPT) : findings;
    this.services.runCommand.save(Object.assign(invocation, { unmanaged }));
  }

  private async run(command: Command, invocation: Invocation, abort: AbortSignal): Promise<void> {
    const { services } = this;
    abort.throwIfAborted();
    const instance = services.ec2.instances.find(invocation.instanceId);
    if (!instance) return this.end(invocation, 'Cancelled', 'Terminated');
    const document: BoundDocument = bindDocument(services, command.region, command.content, command.parameters);
    if (invocation.status === 'Pending') {
      Object.assign(invocation, { status: 'InProgress', steps: pendingSteps(document) });
    }
    const folder = orchestrationFolder(instance.id, command.id);
    const onBegun = async (): Promise<void> => {
      abort.throwIfAborted();
      services.runCommand.save(invocation);
      await services.context.store.synced();
    };
    const onEnded = async (step: StepRun, stepFolder: string): Promise<void> => {
      if (step.details !== 'Skipped') await deliverOutput(services, instance, command, step, stepFolder);
      step.stdout = step.stdout.slice(0, KEPT.stdout);
      step.stderr = step.stderr.slice(0, KEPT.stderr);
      step.ending = step.ending?.slice(-KEPT.ending);
    };
    const run = { services, instance, folder, downloads: `${folder}/downloads`, depth: 0, abort, onBegun, onEnded };
    await runSteps(run, document, invocation.steps);
    abort.throwIfAborted();
    const status = statusOfSteps(invocation.steps);
    this.end(
      invocation,
      status,
      status === 'Success' ? undefined : invocation.steps.find((step) => step.status === status)?.details,
    );
  }

  /** A parameter that a document reads may have gone since it was sent. Any other error is a fault of ours. */
  private fail(invocation: Invocation, error: unknown): void {
    const stderr =
      error instanceof ApiError ? withExplanation(error) : `Stackyard could not run the command: ${messageOf(error)}`;
    const step: StepRun = {
      name: 'parameters',
      action: '',
      path: [],
      status: 'Failed',
      code: 1,
      stdout: '',
      stderr,
      ending: stderr,
    };
    const current = invocation.steps.find((each) => !hasEnded(each));
    if (current) Object.assign(current, { status: 'Failed', code: 1, stderr, ending: stderr });
    else invocation.steps.push(step);
    this.end(invocation, 'Failed');
  }

  private end(invocation: Invocation, status: Status, details?: string): void {
    for (const step of invocation.steps)
      if (!hasEnded(step)) Object.assign(step, { status, details, endedAt: Date.now() });
    this.services.runCommand.save(Object.assign(invocation, { status, details }));
  }
}
