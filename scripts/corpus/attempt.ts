import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { LocalClient } from '../../src/cli/connection/client.ts';
import { supplyGiven } from '../../src/cli/connection/given.ts';
import { assumeRegion, readDeployRequest } from '../../src/cli/input/deploy-request.ts';
import { secondsFrom } from '../../src/cli/testing/results.ts';
import { writeLogs } from '../../src/cli/testing/run-case.ts';
import { messageOf } from '../../src/lib/host-error.ts';
import { DEFAULT_REGION } from '../../src/lib/regions.ts';
import type { Ending, ServerOptions } from '../../src/protocol/control/control.ts';
import { openAccount, operate } from './account.ts';
import { type Expected, nothingExpected } from './expectations.ts';
import { type Entry, nestedBuckets } from './folder.ts';
import { liftProtection } from './operator.ts';
import { describeFailure, type Findings, judge } from './verdict.ts';

const STACK_NAME = 'subject';

export interface Settings {
  folder: Entry[];
  options: ServerOptions;
  /** For one deployment or deletion. */
  seconds: number;
  stop: AbortSignal;
}

interface Trial extends Settings {
  client: LocalClient;
  region: string;
  endings: Ending[];
}

export interface Result {
  path: string;
  verdict: 'passed' | 'as on AWS' | 'FAILED';
  seconds: number;
  details: string[];
}

/** In an account of its own, so that no template leans on what another left. */
export async function tryTemplate(
  entry: Entry,
  expected: Expected | undefined,
  settings: Settings,
  logFolder: string | undefined,
): Promise<Result> {
  const start = performance.now();
  const { steps, onAws } = expected ?? (await nothingExpected(entry));
  const findings: Findings = { problems: [], remarks: [] };
  const { problems, remarks } = findings;
  const account = await openAccount(settings.options);
  const trial = { ...settings, client: account.client, region: DEFAULT_REGION, endings: [] as Ending[] };
  try {
    await deployAndJudge(trial, steps, findings);
    if (trial.endings.some(({ outcome }) => outcome.status !== null)) await deleteStack(trial, findings);
  } catch (error) {
    problems.push(messageOf(error));
  }
  const logs = await account.close([]);
  if (logFolder) {
    await rm(logFolder, { recursive: true, force: true });
    await writeLogs(logFolder, logs, logs.mask);
    await writeFile(join(logFolder, 'outcomes.json'), logs.mask(JSON.stringify(trial.endings, null, 2)));
  }

  const failedAsExpected = onAws && (settings.options.boot || trial.endings.some(({ succeeded }) => !succeeded));
  return {
    path: entry.path,
    verdict: problems.length > 0 ? 'FAILED' : failedAsExpected ? 'as on AWS' : 'passed',
    seconds: secondsFrom(start),
    details: [...problems, ...(failedAsExpected ? [onAws] : []), ...remarks].map(logs.mask),
  };
}

async function deployAndJudge(trial: Trial, steps: Expected['steps'], { problems, remarks }: Findings): Promise<void> {
  for (const [index, step] of steps.entries()) {
    // Commands can examine a failed guest only if it is not rolled back.
    const keep = step.failure !== undefined && step.commands.length > 0;
    const flags = { name: STACK_NAME, region: trial.region, keep, assume: true };
    const request = { ...(await readDeployRequest(step.entry.file, flags)), parameters: step.parameters };
    if (index === 0) remarks.push(...(await assumeRegion(request)));
    trial.region = request.region;
    await supplyGiven(
      trial.client,
      { ...step.given, buckets: [...step.given.buckets, ...nestedBuckets(request, trial.folder)] },
      request,
    );
    const ending = await operate(trial.client, request, trial);
    trial.endings.push(ending);
    const found = await judge(trial.client, step, ending, trial.stop);
    const told = (text: string): string => (index === 0 ? text : `Update ${index}: ${text}`);
    problems.push(...found.problems.map(told));
    remarks.push(...found.remarks.map(told));
    if (problems.length > 0) return;
  }
}

async function deleteStack(trial: Trial, { problems, remarks }: Findings): Promise<void> {
  let { outcome } = await operate(trial.client, STACK_NAME, trial);
  if (outcome.diagnosis.some(({ reason = '' }) => /disableApiTermination|deletion protection/.test(reason))) {
    await liftProtection(trial.client, trial.region);
    remarks.push('Its protection against deletion was lifted.');
    ({ outcome } = await operate(trial.client, STACK_NAME, trial));
  }
  if (outcome.status !== 'DELETE_COMPLETE') problems.push(`It was not deleted: ${describeFailure(outcome)}`);
}
