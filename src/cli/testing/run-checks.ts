import { addAbortSignal } from 'node:stream';
import { timeLimit } from '../../lib/time-limit.ts';
import type { Ending, Outcome } from '../../protocol/control/control.ts';
import { parseTemplate } from '../../template/parse.ts';
import type { Client, LocalClient } from '../connection/client.ts';
import { follow } from '../connection/follow.ts';
import { supplyGiven } from '../connection/given.ts';
import { checkCommand } from './check-command.ts';
import { checkDeployment, checkOutput, describeFailure } from './check-deployment.ts';
import { checkHttp } from './check-http.ts';
import type { Step } from './checks-file.ts';
import { allowing, notAllowed } from './leniencies.ts';
import { withOutputs } from './need-outputs.ts';
import { type CheckResult, type Problem, secondsFrom } from './results.ts';
import { unlessFaulty } from './stack-links.ts';
import type { PlannedStep } from './steps.ts';

// This file makes a case's deployments and runs their checks. `run-case.ts` gives it a server and cleans up.

/** A case fills these in as it goes on, so that one that is cut short keeps its earlier results. */
export interface Findings {
  checks: CheckResult[];
  /** The deployments that have begun. */
  deployments: { step: PlannedStep; ending?: Ending }[];
  notProved: string[];
}

export interface Watcher {
  stop: AbortSignal;
  /** Takes the lines of progress. Without it they go to standard error, and are redrawn on a terminal. */
  print?: (line: string) => void;
}

interface Check {
  name: string;
  at?: string;
  run(): Problem | undefined | Promise<Problem | undefined>;
}

const MISSING_EXPORT =
  'If another template exports it, name that one in `needs`, or test the folder that has both. Otherwise put the export in `given`.';

export async function runChecks(
  client: LocalClient,
  steps: PlannedStep[],
  findings: Findings,
  watcher: Watcher,
): Promise<void> {
  for (const [index, step] of steps.entries()) {
    if (await runStep(client, step, findings, watcher)) continue;
    for (const later of steps.slice(index + 1)) {
      findings.checks.push(skipped(later, deploymentCheck(later), 'An earlier deployment did not go as expected.'));
    }
    return;
  }
}

/** Says whether the deployment went as expected. */
async function runStep(client: LocalClient, step: PlannedStep, findings: Findings, watcher: Watcher): Promise<boolean> {
  const { stop } = watcher;
  const record = ({ name, at }: Omit<Check, 'run'>, start: number, problem: Problem | undefined): void => {
    const status = problem ? 'failed' : 'passed';
    findings.checks.push({ name: step.prefix + name, at, status, seconds: secondsFrom(start), ...problem });
  };
  const reported = new Set(
    findings.deployments.flatMap((each) =>
      notAllowed(each.ending?.leniencies ?? [], each.step.allow).map(({ text }) => text),
    ),
  );

  const outputs = findings.deployments.flatMap(({ step: { need, request }, ending }) =>
    need && ending ? [[request.name, { ...ending.outcome, ...ending.unmasked }.outputs] as const] : [],
  );
  const request = { ...step.request, parameters: withOutputs(step.request.parameters, new Map(outputs)) };

  const start = performance.now();
  const deployment: Findings['deployments'][number] = { step };
  findings.deployments.push(deployment);
  await supplyGiven(client, step.given, step.request);
  const ending = (deployment.ending = await deploy(client, { ...step, request }, watcher));
  const verdict = checkDeployment(ending, step.failure);
  if (verdict && step.ifItFails !== undefined) {
    findings.deployments.pop();
    findings.notProved.push(step.ifItFails);
    return true;
  }
  const lacksExport = !step.failure && ending.outcome.diagnosis.some(({ cause }) => cause === 'missing-export');
  const advice = step.advice ?? (lacksExport ? MISSING_EXPORT : undefined);
  record(
    deploymentCheck(step),
    start,
    verdict && advice ? { ...verdict, detail: `${verdict.detail}\n\n${advice}` } : verdict,
  );
  const leniencies = notAllowed(ending.leniencies, step.allow).filter(({ text }) => !reported.has(text));
  if (leniencies.length > 0) {
    const message = "Stackyard was lenient, so AWS's verdict may differ.";
    const cure = `To accept that, put this in the checks file: allow: [${allowing(leniencies, step.allow).join(', ')}]`;
    const detail = [...leniencies.map(({ text }) => text), cure].join('\n');
    record({ name: 'needs no leniency' }, performance.now(), { message, detail });
  }

  for (const check of checksOf(client, step, { ...ending.outcome, ...ending.unmasked }, stop)) {
    if (verdict) {
      findings.checks.push(skipped(step, check, 'The deployment did not go as expected.'));
      continue;
    }
    const began = performance.now();
    const problem = await check.run();
    stop.throwIfAborted();
    record(check, began, problem);
  }
  return !verdict;
}

function deploymentCheck({ failure, title }: PlannedStep): Omit<Check, 'run'> {
  return { name: failure ? describeFailure(failure) : title, at: failure?.at };
}

function skipped({ prefix }: PlannedStep, { name, at }: Omit<Check, 'run'>, message: string): CheckResult {
  return { name: prefix + name, at, status: 'skipped', seconds: 0, message };
}

async function deploy(client: Client, { request, seconds }: PlannedStep, { stop, print }: Watcher): Promise<Ending> {
  const limit = timeLimit(seconds, stop);
  try {
    limit.throwIfAborted();
    const stream = await client.send('POST', 'deploy', {}, request);
    const ending = await follow(client, request.name, addAbortSignal(limit, stream), print && { live: false, print });
    // The lines of a template that cannot be read may hold a secret default, which nobody knows to mask.
    const isUnread =
      ending.outcome.status === null || !unlessFaulty(() => parseTemplate(request.texts[request.file] ?? ''));
    if (isUnread) for (const diagnosis of ending.outcome.diagnosis) delete diagnosis.excerpt;
    return ending;
  } catch (error) {
    throw limit.aborted ? new Error(`The deployment did not end in ${seconds} s.`) : error;
  }
}

export function checksOf(
  client: LocalClient,
  planned: Pick<Step, 'outputs' | 'commands' | 'http'>,
  outcome: Outcome,
  stop: AbortSignal,
): Check[] {
  const inGuests = (run: Check['run']): Check['run'] =>
    client.server.options.boot ? run : () => ({ message: 'This cannot be checked with --no-boot.' });
  return [
    ...planned.outputs.map((check) => ({
      name: `output ${check.output}`,
      at: check.at,
      run: () => checkOutput(outcome, check),
    })),
    ...planned.commands.map((check) => ({
      name: `${check.instance ?? ''}$ ${check.run}`,
      at: check.at,
      run: inGuests(() => checkCommand(client, outcome.stack, check, stop)),
    })),
    ...planned.http.map((check) => ({
      name: check.closed ? `${check.output} is closed` : `GET ${check.output} ${check.path ?? ''}`,
      at: check.at,
      run: inGuests(() => checkHttp(outcome, check, stop)),
    })),
  ];
}
