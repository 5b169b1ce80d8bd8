import { isJsonObject, type Json, type JsonObject } from '../../lib/json.ts';
import { objectOf, textOf } from '../../template/values.ts';

// This is the part of the States language that the CDK's Provider uses: tasks that invoke a function, with retries.

/** The numbers are text if the template gave the definition as an object. */
export interface Retrier {
  ErrorEquals: string[];
  IntervalSeconds?: number | string;
  MaxAttempts?: number | string;
  BackoffRate?: number | string;
}

export interface Task {
  /** A function's ARN. */
  Resource: string;
  Next?: string;
  Retry?: Retrier[];
  Catch?: { ErrorEquals: string[]; Next: string }[];
}

export interface Definition {
  StartAt: string;
  States: Record<string, Task>;
}

const MEMBERS = {
  machine: ['Comment', 'StartAt', 'States', 'Version'],
  task: ['Comment', 'Type', 'Resource', 'Next', 'End', 'Retry', 'Catch'],
  Retry: ['Comment', 'ErrorEquals', 'IntervalSeconds', 'MaxAttempts', 'BackoffRate'],
  Catch: ['Comment', 'ErrorEquals', 'Next'],
};

/** Gives the definition if it is one that can run here. */
export function runnable(document: JsonObject): Definition | undefined {
  const states = objectOf(document.States);
  const isState = (name: Json | undefined): boolean => typeof name === 'string' && Object.hasOwn(states, name);
  const hasOnly = (value: Json, members: string[]): value is JsonObject =>
    isJsonObject(value) && Object.keys(value).every((key) => members.includes(key));
  const areRules = (rules: Json | undefined, kind: 'Retry' | 'Catch'): boolean =>
    rules === undefined ||
    (Array.isArray(rules) &&
      rules.every(
        (rule) =>
          hasOnly(rule, MEMBERS[kind]) && Array.isArray(rule.ErrorEquals) && (kind === 'Retry' || isState(rule.Next)),
      ));
  const isTask = (state: Json): boolean =>
    hasOnly(state, MEMBERS.task) &&
    state.Type === 'Task' &&
    typeof state.Resource === 'string' &&
    /^arn:[^:]+:lambda:/.test(state.Resource) &&
    (textOf(state.End) === 'true' ? state.Next === undefined : isState(state.Next)) &&
    areRules(state.Retry, 'Retry') &&
    areRules(state.Catch, 'Catch');
  const isRunnable =
    hasOnly(document, MEMBERS.machine) && isState(document.StartAt) && Object.values(states).every(isTask);
  return isRunnable ? (document as unknown as Definition) : undefined;
}

export function matches({ ErrorEquals: names }: { ErrorEquals: string[] }, error: string): boolean {
  return [error, 'States.ALL', 'States.TaskFailed'].some((name) => names.includes(name));
}

/** Gives the seconds until the next attempt, or nothing if the retrier has made all of its own. */
export function delayAfter(
  retries: number,
  { IntervalSeconds = 1, MaxAttempts = 3, BackoffRate = 2 }: Retrier,
): number | undefined {
  return retries < Number(MaxAttempts) ? Number(IntervalSeconds) * Number(BackoffRate) ** retries : undefined;
}
