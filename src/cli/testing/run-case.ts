import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { messageOf } from '../../lib/host-error.ts';
import type { DeployRequest, ServerOptions } from '../../protocol/control/control.ts';
import { parseTemplate } from '../../template/parse.ts';
import type { Client } from '../connection/client.ts';
import { readEnding } from '../connection/follow.ts';
import { plain } from '../render/text.ts';
import type { PlannedCase } from './find-cases.ts';
import {
  type CaseResult,
  type Change,
  type CheckResult,
  presentable,
  resultOf,
  START_CHECK,
  secondsFrom,
} from './results.ts';
import { type Findings, runChecks, type Watcher } from './run-checks.ts';
import { guessesOf, type PlannedStep } from './steps.ts';
import { startThrowawayServer, type ThrowawayServer } from './throwaway-server.ts';

const DELETE_TIMEOUT_MS = 30_000;

/** Runs a case under a server of its own, and leaves nothing of it but the files in `logFolder`. */
export async function runCase(
  planned: PlannedCase,
  options: ServerOptions,
  logFolder: string,
  watcher: Watcher,
): Promise<CaseResult> {
  const { stop, print = console.error } = watcher;
  const start = performance.now();
  const ending = (checks: CheckResult[]): CaseResult => resultOf(planned, checks, secondsFrom(start));
  const failed = (name: string, error: unknown): CheckResult => {
    return { name, status: 'error', seconds: 0, message: messageOf(error) };
  };

  let throwaway: ThrowawayServer;
  try {
    await rm(logFolder, { recursive: true, force: true });
    stop.throwIfAborted();
    print(`\nTesting ${plain(planned.title)}`);
    throwaway = await startThrowawayServer(options);
  } catch (error) {
    return ending([failed(START_CHECK, error)]);
  }

  const findings: Findings = { checks: [], deployments: [], notProved: [] };
  await runChecks(throwaway.client, planned.steps, findings, watcher).catch((error: unknown) =>
    findings.checks.push(failed('runs to its end', stop.aborted ? stop.reason : error)),
  );
  const outcomes = findings.deployments.flatMap((each) => each.ending?.outcome ?? []);
  const last = findings.deployments.findLast(({ step }) => !step.need)?.step.request;
  const warnings = [
    ...outcomes.flatMap((each) => each.warnings),
    ...(last ? await deleteStack(throwaway.client, last) : []),
  ];
  try {
    const logs = await throwaway.close(planned.steps.flatMap(secretsOf));
    const clean = (text: string): string => logs.mask(plain(text));
    await writeLogs(logFolder, logs, clean);
    return {
      ...ending(findings.checks.map((check) => presentable(check, logs.mask))),
      warnings: [...new Set(warnings.map(clean))],
      changes: changesOf(findings),
      notProved: [...new Set([...planned.notProved, ...notProvedOf(findings)].map(clean))],
      diagnosis: outcomes
        .flatMap((each) => each.diagnosis)
        .map(({ message, reason, output, excerpt, ...place }) => ({
          ...place,
          message: clean(message),
          reason: reason && clean(reason),
          output: output && clean(output),
          excerpt: excerpt && { ...excerpt, text: clean(excerpt.text) },
        })),
      logs: logFolder,
    };
  } catch (error) {
    // What the checks saw cannot be shown, since it has not been masked.
    return ending([failed('cleans up', error)]);
  }
}

function changesOf({ deployments }: Findings): Change[] {
  return deployments.flatMap(({ step, ending }) =>
    (ending?.changes ?? []).map((change) => ({ ...change, by: step.prefix + step.title })),
  );
}

function notProvedOf({ deployments, notProved }: Findings): string[] {
  const latest = new Map(deployments.map((each) => [each.step.request.name, each]));
  return [
    ...notProved,
    ...[...latest.values()].flatMap(({ step, ending }) => [
      ...(ending?.notProved ?? []),
      ...step.given.customResources.map(({ name }) => `${name}: its answer was given, so its provider did not run.`),
    ]),
    ...deployments.flatMap(({ step, ending }) =>
      [...guessesOf(step), ...(ending?.outcome.assumptions ?? [])].map((text) => `Assumed: ${text}`),
    ),
    ...deployments.flatMap(({ ending }) => (ending?.leniencies ?? []).map(({ text }) => text)),
  ];
}

/** Lists the secrets that a case was given. The server may not know them all, as it learns none from a refused template. */
function secretsOf({ given, request }: PlannedStep): string[] {
  const secure = given.ssmParameters.filter(({ type }) => type === 'SecureString');
  return [...[...given.secrets, ...secure].map(({ value }) => value), ...noEchoValues(request)];
}

function noEchoValues({ texts, file, parameters }: DeployRequest): string[] {
  const set = new Map(Object.entries(parameters));
  try {
    return [...parseTemplate(texts[file] ?? '').parameters]
      .filter(([, { noEcho }]) => noEcho)
      .flatMap(([name, declaration]) => [set.get(name) ?? [], declaration.default ?? []].flat());
  } catch {
    // The template cannot be read, so any parameter may be secret.
    return [...set.values()];
  }
}

/** Ends the work under way in good order. Whatever stays is removed with the server, so a failure is only a warning. */
async function deleteStack(client: Client, { name, region }: DeployRequest): Promise<string[]> {
  try {
    const stream = addAbortSignal(
      AbortSignal.timeout(DELETE_TIMEOUT_MS),
      await client.send('POST', 'delete', { name, region }),
    );
    const { status, diagnosis } = (await readEnding(client, stream)).outcome;
    return (status === 'DELETE_COMPLETE' ? [] : diagnosis).map(
      ({ resource, message }) => `${resource ?? 'The stack'} could not be deleted, and was discarded: ${message}`,
    );
  } catch {
    // There is no such stack, or no server.
    return [];
  }
}

export async function writeLogs(
  folder: string,
  { instances, serverLog }: Awaited<ReturnType<ThrowawayServer['close']>>,
  clean: (text: string) => string,
): Promise<void> {
  const files = instances.flatMap(({ id, logicalId, logs }) =>
    logs.map(({ name, text }) => ({ path: join(folder, `${logicalId}-${id}`, `${basename(name, '.log')}.log`), text })),
  );
  for (const { path, text } of [{ path: join(folder, 'server.log'), text: serverLog }, ...files]) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, clean(text));
  }
}
