import { randomUUID } from 'node:crypto';
import { EventEmitter, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import { parseJson } from '../../lib/json-text.ts';
import { arn as arnOf, regionOfArn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import { decide } from '../iam/access.ts';
import { sessionOf } from '../iam/identity.ts';
import { trustsService } from '../iam/policy/evaluate.ts';
import type { Origin } from '../lambda/model.ts';
import type { Services } from '../services.ts';
import { type Definition, delayAfter, matches, type Task } from './definition.ts';

export interface StateMachine {
  arn: string;
  roleArn: string;
  /** Absent if the machine uses more of the language than runs here. */
  definition?: Definition;
}

/** A running execution. It keeps the definition that it began with, and is forgotten when it ends. */
interface Execution extends Required<StateMachine> {
  executionArn: string;
  origin?: Origin;
  state: string;
  /** The state's input, as JSON. */
  input: string;
  /** How often each of the state's retriers has been used. */
  retries: Record<number, number>;
  wakeAt: number;
  steps: number;
}

type TaskResult = { output: string } | { error: string; cause: string };

/** AWS ends an execution at 25,000 events, and a task makes at least three. */
const MOST_STEPS = 8000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Step Functions, as far as the CDK's Provider needs it. Each step is stored, so an execution outlives the server. */
export class States extends EventEmitter<{ ended: [] }> {
  private readonly machines: Collection<StateMachine>;
  private readonly executions: Collection<Execution>;
  private readonly closed = new AbortController();

  constructor(
    private readonly context: ServiceContext,
    private readonly services: Pick<Services, 'iam' | 'lambda'>,
  ) {
    super();
    this.setMaxListeners(0);
    setMaxListeners(0, this.closed.signal);
    this.machines = context.store.collection('states.machines');
    this.executions = context.store.collection('states.executions');
  }

  find(arn: string): StateMachine | undefined {
    return this.machines.get('', arn);
  }

  save(machine: StateMachine): void {
    this.machines.put('', machine.arn, machine);
  }

  delete(arn: string): void {
    this.machines.delete('', arn);
    this.executions.clear(arn);
    this.emit('ended');
  }

  /** Starts an execution, and returns its ARN. */
  start(arn: string, input: string, { name = randomUUID(), origin }: { name?: string; origin?: Origin }): string {
    const machine = this.find(arn);
    if (!machine) throw new ApiError('StateMachineDoesNotExist', `State Machine Does Not Exist: '${arn}'`);
    const { definition } = machine;
    if (!definition) {
      throw new ApiError(
        'ValidationException',
        'Stackyard runs only state machines whose states all invoke a function.',
      );
    }
    if (parseJson(input) === undefined)
      throw new ApiError('InvalidExecutionInput', 'Invalid State Machine Execution Input');
    const executionArn = `${arn.replace(':stateMachine:', ':execution:')}:${name}`;
    if (this.executions.get(arn, executionArn)) {
      throw new ApiError('ExecutionAlreadyExists', `Execution Already Exists: '${executionArn}'`);
    }
    const execution = {
      ...machine,
      definition,
      executionArn,
      origin,
      ...entering(definition.StartAt, input),
      steps: 0,
    };
    this.executions.put(arn, executionArn, execution);
    void this.run(execution);
    return executionArn;
  }

  isRunningFor({ stackId, logicalId }: Origin): boolean {
    return this.executions.all().some(({ origin }) => origin?.stackId === stackId && origin.logicalId === logicalId);
  }

  resume(): void {
    for (const execution of this.executions.all()) void this.run(execution);
  }

  close(): void {
    this.closed.abort();
  }

  private async run(first: Execution): Promise<void> {
    const { arn, executionArn } = first;
    const { signal } = this.closed;
    const isLive = (): boolean => !signal.aborted && this.executions.get(arn, executionArn) !== undefined;
    try {
      for (let execution: Execution | undefined = first; execution && execution.steps < MOST_STEPS; ) {
        this.executions.put(arn, executionArn, execution);
        await this.context.store.synced();
        await sleep(Math.min(Math.max(execution.wakeAt - Date.now(), 0), LONGEST_TIMER_MS), undefined, { signal });
        if (!isLive()) return;
        const task: Task = execution.definition.States[execution.state]!;
        const result = await this.invoke(execution, task);
        if (!isLive()) return;
        execution = this.after({ ...execution, steps: execution.steps + 1 }, task, result);
      }
    } catch (error) {
      if (signal.aborted) return;
      this.context.log(`${executionArn} failed: ${messageOf(error)}`);
    }
    this.executions.delete(arn, executionArn);
    this.emit('ended');
  }

  /** Gives the execution as it goes on from a task's result, or nothing if that ends it. */
  private after(
    execution: Execution,
    { Next, Retry = [], Catch = [] }: Task,
    result: TaskResult,
  ): Execution | undefined {
    if ('output' in result) return Next === undefined ? undefined : { ...execution, ...entering(Next, result.output) };
    const index = Retry.findIndex((retrier) => matches(retrier, result.error));
    const retries = execution.retries[index] ?? 0;
    const seconds = index < 0 ? undefined : delayAfter(retries, Retry[index]!);
    if (seconds !== undefined) {
      const wakeAt = Date.now() + scaledMs(this.context, seconds);
      return { ...execution, retries: { ...execution.retries, [index]: retries + 1 }, wakeAt };
    }
    const catcher = Catch.find((each) => matches(each, result.error));
    if (!catcher) this.context.log(`${execution.executionArn} failed in ${execution.state} with ${result.error}.`);
    const input = JSON.stringify({ Error: result.error, Cause: result.cause });
    return catcher && { ...execution, ...entering(catcher.Next, input) };
  }

  private async invoke(
    { arn, roleArn, input, origin }: Execution,
    { Resource: functionName }: Task,
  ): Promise<TaskResult> {
    const { iam, lambda } = this.services;
    const role = iam.roles.findByArn(roleArn);
    if (!role || !trustsService(role.trustPolicy, 'states', this.context.accountId)) {
      return {
        error: 'States.TaskFailed',
        cause: 'The principal states.amazonaws.com is not authorized to assume the provided role.',
      };
    }
    const region = regionOfArn(arn);
    const rootArn = arnOf({ service: 'iam', account: this.context.accountId, resource: 'root', partitionFrom: region });
    const request = { action: 'lambda:InvokeFunction', resource: functionName };
    if (!decide(iam, sessionOf(role, 'states'), request, rootArn).allowed) {
      return {
        error: 'Lambda.AWSLambdaException',
        cause: `${roleArn} is not authorized to perform: lambda:InvokeFunction`,
      };
    }
    try {
      const { invocation, payload } = await lambda.invoke({ region, functionName, payload: input, origin });
      const { outcome } = invocation;
      if (outcome?.kind === 'returned') return { output: payload };
      return { error: outcome?.kind === 'failed' ? outcome.error.errorType : 'Lambda.Unknown', cause: payload };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return { error: `Lambda.${error.code}`, cause: error.message };
    }
  }
}

function entering(state: string, input: string): Pick<Execution, 'state' | 'input' | 'retries' | 'wakeAt'> {
  return { state, input, retries: {}, wakeAt: 0 };
}
