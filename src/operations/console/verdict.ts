import { diagnoseBalancers } from '../../diagnose/collect/balancers.ts';
import { deployedSource, failuresSince, startOf } from '../../diagnose/collect/failures.ts';
import type { VisitorSources } from '../../diagnose/collect/sources.ts';
import { instancesOf } from '../../diagnose/collect/stack-family.ts';
import { endsBootstrap, isTrouble } from '../../diagnose/facts.ts';
import type { Stack } from '../../engine/state/records.ts';
import { CUT, MASK } from '../../lib/mask.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { Verdict } from '../../protocol/control/console.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { ReportedEvent } from '../../protocol/guest/reported-events.ts';
import { normalized } from '../../template/read/syntax.ts';
import { why } from '../stacks/why.ts';

// This file gives the console a stack's warnings and causes, as `why` finds them.

/** A script may well go on after one of its commands has failed. */
const isFault = (event: ReportedEvent): boolean => isTrouble(event) && event.kind !== 'script-error';

/** A verdict runs commands in guests, so the page polls this instead. It changes whenever the verdict may have. */
export async function verdictVersion(sources: VisitorSources, stack: Stack): Promise<string | undefined> {
  const startedAt = startOf(stack);
  const events = instancesOf(sources, stack).flatMap(({ instance }) =>
    sources.services.guestReports.events(instance.id, startedAt),
  );
  const faults = failuresSince(sources.engine, stack, startedAt).length + events.filter(isFault).length;
  if (isBusy(stack.status)) return faults > 0 ? [stack.phaseId, faults].join() : undefined;
  const balancerFaults = (await diagnoseBalancers(sources, stack)).length;
  return [stack.phaseId, faults, events.filter(endsBootstrap).length, balancerFaults].join();
}

/** Gives what `why` says, with the whole of each template that it points at. */
export async function verdictOn(sources: VisitorSources, stack: Stack): Promise<Verdict> {
  const { engine } = sources;
  const mask = engine.redactor.maskerFor(stack.id);
  const outcome = await why(sources, stack);
  const hasFailed = failuresSince(engine, stack, startOf(stack)).length > 0;
  const isUnderWay = isBusy(stack.status) || outcome.diagnosis.some(({ cause }) => cause === 'still-running');
  // `why` also says what a stack is waiting for, which is no failure yet.
  const isWait = ({ cause }: Diagnosis): boolean =>
    !hasFailed && isUnderWay && (cause === 'still-running' || cause === 'health-check');
  const waits = outcome.diagnosis.filter(isWait).map(({ resource, message }) => `${resource}: ${message}`);
  const diagnosis = outcome.diagnosis.filter((each) => !isWait(each));
  const family = diagnosis.length > 0 ? engine.stacks.family(stack) : [];
  const tried = family.map((member) => deployedSource(engine, member, startOf(stack)).text);
  const templates = [...new Set(tried)].map((text) => mask(normalized(text)));
  return {
    warnings: [...waits, ...outcome.warnings].map(mask),
    diagnosis: diagnosis.map((each) => {
      const template = templates.findIndex((text) => holdsExcerpt(text, each));
      return { ...each, reason: each.reason && mask(each.reason), template: template < 0 ? undefined : template };
    }),
    templates,
  };
}

/** Finds a diagnosis's template by its excerpt, because one that came through the API has no file name. */
function holdsExcerpt(text: string, { excerpt }: Diagnosis): boolean {
  if (!excerpt) return false;
  const lines = text.split('\n').slice(excerpt.firstLine - 1);
  // What may be a part of a secret is masked before a cut.
  const starts = excerpt.text.split('\n').map((line) => line.replace(MASK + CUT, '').replace(CUT, ''));
  return starts.every((start, index) => lines[index]?.startsWith(start));
}
