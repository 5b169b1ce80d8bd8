import { addAbortListener } from 'node:events';
import { text } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { GuestReport } from '../../aws/ec2/guest-reports.ts';
import { lastLines } from '../../diagnose/causes/wording.ts';
import type { Sources } from '../../diagnose/collect/sources.ts';
import type { PlacedInstance } from '../../diagnose/collect/stack-family.ts';
import { endsBootstrap } from '../../diagnose/facts.ts';
import { INIT_KEY } from '../../init/model.ts';
import { isSameValue, valueOf } from '../../init/value.ts';
import type { JsonObject } from '../../lib/json.ts';
import type { StepEvent } from '../../protocol/guest/guest-events.ts';
import { APPLIED_METADATA_FILE, INIT_CALLS_FILE, type InitCall, metadataKey } from '../../protocol/guest/init-calls.ts';
import type { Round } from './reload.ts';

// This file finds the calls of cfn-init whose Init has changed, and makes them again in the live guest.

const LARGEST_FILE = 16 * 1024 * 1024;
const READ_BY_INIT = [INIT_KEY, 'AWS::CloudFormation::Authentication'];
/** The helper's own file, since each installer puts the command in another folder. */
const CFN_INIT = ['/opt/stackyard/bin/node', '--use-openssl-ca', '/opt/stackyard/helpers/cfn-init.cjs'];
const RUNS_TWICE =
  'has run in this guest before. If it cannot run twice, give it a `test`, or type r and Enter for a fresh guest.';

const strings = v.array(v.string());
const initCalls: v.GenericSchema<InitCall[]> = v.array(
  v.object({
    stack: v.string(),
    resource: v.string(),
    configSets: strings,
    args: strings,
    cwd: v.string(),
    env: v.record(v.string(), v.string()),
  }),
);
const appliedMetadata = v.record(v.string(), v.record(v.string(), v.any()));

/** The user data's calls of cfn-init whose Init has changed since the guest applied it, or all if the last run failed. */
export async function outdatedCalls(sources: Sources, guest: PlacedInstance): Promise<InitCall[]> {
  const { engine, services } = sources;
  const { instance, stack } = guest;
  const [calls = [], applied = {}] = await Promise.all([
    readJson(sources, instance.id, INIT_CALLS_FILE, initCalls),
    readJson(sources, instance.id, APPLIED_METADATA_FILE, appliedMetadata),
  ]);
  if (lastRunFailed(services.guestReports.since(instance.id, 0))) return calls;

  const metadataOf = (stackName: string, logicalId: string): JsonObject | undefined =>
    engine.resources.get(engine.stacks.find(stack.region, stackName)?.id ?? '', logicalId)?.resolved.metadata;
  return calls.filter((call) => {
    const [before, now] = [applied[metadataKey(call.stack, call.resource)], metadataOf(call.stack, call.resource)];
    return READ_BY_INIT.some((key) => !isSameValue(valueOf(before?.[key] ?? null), valueOf(now?.[key] ?? null)));
  });
}

/** A run that was killed reports no failure, and ends in a step that has started. */
function lastRunFailed(reports: GuestReport[]): boolean {
  const bootEnd = reports.findIndex(({ event }) => endsBootstrap(event));
  const { state } = stepsIn(reports.slice(bootEnd + 1)).at(-1) ?? {};
  return state === 'failed' || (state === 'started' && bootEnd >= 0);
}

/** Makes the calls again, each with the arguments, folder and environment that it had. Says whether all succeeded. */
export async function rerunInit(
  sources: Sources,
  { instance, stack, resource }: PlacedInstance,
  calls: InitCall[],
  { feed, warnings }: Round,
): Promise<boolean> {
  for (const call of calls) {
    feed.note(`${resource}: running cfn-init again in the live guest, with configSets ${call.configSets.join(',')}.`);
    const startedAt = Date.now();
    const { status, output } = await runCall(sources, instance.id, call, feed.closed);
    if (status === 0) continue;
    const { guestReports } = sources.services;
    const failed = stepsIn(guestReports.since(instance.id, startedAt)).find(({ state }) => state === 'failed');
    if (!failed) throw new Error(`cfn-init ended with status ${status}. ${lastLines(output) ?? ''}`.trimEnd());
    const ranBefore = stepsIn(guestReports.since(instance.id, 0)).some(
      ({ state, path }) => state === 'succeeded' && isDeepStrictEqual(path, failed.path),
    );
    if (ranBefore && failed.path[2] === 'commands') {
      warnings.push(sources.engine.redactor.redact(stack.id, `${resource}: ${failed.title} ${RUNS_TWICE}`));
    }
    return false;
  }
  return true;
}

async function runCall(
  { compute }: Sources,
  instanceId: string,
  { args, cwd, env }: InitCall,
  abort: AbortSignal,
): Promise<{ status?: number; output: string }> {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  // A run outlives a watch that is interrupted, and the next must wait for it.
  const inTurn = ['flock', '--close', '/run/stackyard-dev.lock'];
  const command = [...inTurn, 'env', '-i', '-C', cwd, '--', ...variables, ...CFN_INIT, ...args];
  const process = await compute?.machines.exec(instanceId, { command });
  if (!process) return { output: '' };
  const listener = addAbortListener(abort, () => process.detach());
  process.stdin.end();
  process.stdout.resume();
  const [output, status] = await Promise.all([text(process.stderr), process.exitCode]).finally(() =>
    listener[Symbol.dispose](),
  );
  return { status, output };
}

function stepsIn(reports: GuestReport[]): StepEvent[] {
  return reports.flatMap(({ event }) => (event.kind === 'step' ? event : []));
}

/** Reads a guest's file, unless it is absent or something in the guest has spoilt it. */
async function readJson<T>(
  { compute }: Sources,
  instanceId: string,
  path: string,
  schema: v.GenericSchema<T>,
): Promise<T | undefined> {
  const content = await compute?.machines.readFile(instanceId, path, LARGEST_FILE);
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), content);
  return result.success ? result.output : undefined;
}
