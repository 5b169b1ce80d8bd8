import { unbootedWarning } from '../../aws/cloudformation/boot-mode.ts';
import { isStuckOnNeverCreated } from '../../aws/cloudformation/custom/never-created.ts';
import { examine, faultsOf } from '../../diagnose/collect/examine.ts';
import { workingUrls } from '../../diagnose/collect/output-urls.ts';
import { snapshotsLeft } from '../../diagnose/collect/retained.ts';
import type { Records, VisitorSources } from '../../diagnose/collect/sources.ts';
import { notProvedOf, warningsOf } from '../../diagnose/collect/warnings.ts';
import type { Engine } from '../../engine/engine.ts';
import { TemplateRefusal } from '../../engine/errors.ts';
import { REPLACEMENT_NEEDS_ROLLBACK } from '../../engine/execution/converge.ts';
import type { Stack } from '../../engine/state/records.ts';
import { type ApiError, withExplanation } from '../../lib/api-error.ts';
import type { Diagnosis, Ending } from '../../protocol/control/control.ts';
import { maskedOutputs } from './masked-outputs.ts';

/** How an operation that began at `startedAt` came out. A failed bootstrap fails it, even where AWS says complete. */
export async function endingOf(
  sources: VisitorSources,
  stack: Stack,
  {
    startedAt,
    succeeded,
    warnings = [],
    known = [],
  }: { startedAt: number; succeeded: boolean; warnings?: string[]; known?: Diagnosis[] },
): Promise<Ending> {
  const gone = stack.status === 'DELETE_COMPLETE';
  const examined = await examine(sources, stack, startedAt);
  const diagnosis = [...known, ...examined.causes];
  if (!succeeded && diagnosis.length === 0)
    diagnosis.push(diagnosisWithoutLine('stack-failed', stack.statusReason ?? stack.status));
  const { urls, warnings: closed } = await workingUrls(sources, gone ? { ...stack, outputs: [] } : stack);
  const noticed = gone ? [] : warningsOf(sources, stack, startedAt);
  const oversights = gone || diagnosis.length > 0 ? [] : examined.oversights;
  const snapshots = snapshotsLeft(sources, sources.engine.stacks.family(stack), startedAt);
  return {
    type: 'outcome',
    leniencies: noticed.flatMap(({ leniency, text }) => (leniency ? { name: leniency, text } : [])),
    notProved: gone ? [] : notProvedOf(sources, stack),
    succeeded: succeeded && diagnosis.length === 0,
    unmasked: { outputs: Object.fromEntries(gone ? [] : stack.outputs.map(({ key, value }) => [key, value])), urls },
    outcome: {
      stack: stack.name,
      status: stack.status,
      ...maskedOutputs(sources.engine, stack, urls),
      warnings: [...new Set([...warnings, ...noticed.map(({ text }) => text), ...oversights, ...closed, ...snapshots])],
      diagnosis,
      advice: adviceOn(sources.engine, stack) ?? unbootedWarning(sources.engine, sources.services, stack),
    },
  };
}

/** The commands that lead on from a failed status. */
export function adviceOn(engine: Engine, stack: Stack): string | undefined {
  const { name, region, status, stableDefinition, operation } = stack;
  if (isStuckOnNeverCreated(engine, stack)) {
    return `${name} is in ${status}, as it would be on AWS, because the provider failed on Delete too. Deploying it again starts afresh.`;
  }
  const isAmbiguous = (): boolean =>
    engine.stacks.live().some((other) => other.name === name && other.region !== region);
  const command = (verb: string, flag = ''): string =>
    `\`stackyard ${verb} ${name}${isAmbiguous() ? ` --region ${region}` : ''}${flag}\``;
  switch (status) {
    case 'CREATE_FAILED':
    case 'UPDATE_FAILED': {
      const undo = stableDefinition ? `${command('rollback')} undoes the update` : `${command('down')} deletes it`;
      if (wasRefusedReplacement(engine, stack)) {
        return `${name} stays in ${status}, where no retry can replace a resource. ${undo}. Then deploy it again${stableDefinition ? ', without --keep' : ''}.`;
      }
      return operation?.refusesRetry
        ? `${name} cannot be retried, because it was created with OnFailure DO_NOTHING. ${undo}.`
        : `${name} stays in ${status}. Deploying it again retries what failed, and ${undo}.`;
    }
    case 'ROLLBACK_FAILED':
    case 'DELETE_FAILED':
      return `${name} is stuck in ${status}. Remove the cause and run ${command('down')}, or run ${command('down', ' --force')} to leave behind what cannot be deleted.`;
    case 'UPDATE_ROLLBACK_FAILED':
      return `${name} is stuck in ${status}. Remove the cause and run ${command('rollback')}, or run ${command('rollback', ' --force')} to skip what cannot be rolled back.`;
    default:
      return undefined;
  }
}

function wasRefusedReplacement({ stacks, resources }: Engine, root: Stack): boolean {
  const records = stacks.family(root).flatMap(({ id }) => resources.list(id));
  return records.some(({ statusReason }) => statusReason === REPLACEMENT_NEEDS_ROLLBACK);
}

/** The request was refused, and the stack is as it was. */
export function refusedEnding(
  { engine }: Records,
  { region, name }: { region: string; name: string },
  error: ApiError,
): Ending {
  const diagnosis =
    error instanceof TemplateRefusal ? faultsOf(error) : [diagnosisWithoutLine('refused', withExplanation(error))];
  const status = engine.stacks.find(region, name)?.status ?? null;
  return {
    type: 'outcome',
    succeeded: false,
    leniencies: [],
    outcome: { stack: name, status, outputs: {}, urls: {}, warnings: [], diagnosis },
  };
}

export function diagnosisWithoutLine(cause: string, message: string): Diagnosis {
  return { resource: null, file: null, line: null, column: null, cause, message };
}
