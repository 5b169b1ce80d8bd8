import { invocationsFor, isHopeless } from '../../aws/cloudformation/custom/provider.ts';
import type { Invocation } from '../../aws/lambda/model.ts';
import { inlineCodeOf } from '../../check/for-diagnosis.ts';
import { valuesOf } from '../../engine/definition/definition.ts';
import type { Stack } from '../../engine/state/records.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import { isOurs } from '../catalogue.ts';
import { droppedTraffic } from '../causes/drops.ts';
import { place } from '../causes/place.ts';
import { explainProvider } from '../causes/providers.ts';
import type { Obstacle } from '../facts.ts';
import { deployedSource, type Failure, placeOfCulprit } from './failures.ts';
import { dropsOf } from './named-drops.ts';
import type { Records } from './sources.ts';
import { resourcePath } from './stack-family.ts';

const ANSWER = /Message returned: ([^]*) \(RequestId: [\w-]+\)$/;

/** Looks into the function behind a custom resource that failed. Gives nothing if no function had a part in it. */
export function diagnoseProvider(records: Records, failure: Failure, startedAt: number): Diagnosis | undefined {
  const { stack, event, cause } = failure;
  if (cause.rule !== 'provider-failed' && cause.rule !== 'no-response') return undefined;
  const { logicalId, reason = '', timestamp } = event;
  const earlier = records.engine.journal
    .since(stack.id, startedAt)
    .filter((each) => each.logicalId === logicalId && each.key < event.key);
  const began = earlier[earlier.findLastIndex(({ status }) => !isBusy(status)) + 1] ?? event;
  const invocations = invocationsFor(records.services, { stackId: stack.id, logicalId, sentAt: began.timestamp });
  const answer = cause.rule === 'provider-failed' ? (ANSWER.exec(reason)?.[1] ?? '') : undefined;
  const until = invocations.filter((each) => each.startedAt <= timestamp);
  const diagnosis = diagnose(records, stack, logicalId, until, { startedAt, answer });
  if (!diagnosis || isOurs(diagnosis.cause)) return diagnosis;
  const request = event.status.startsWith('DELETE') ? 'That was on Delete.' : '';
  const wait = answer === undefined ? cause.explanation : '';
  return { ...diagnosis, message: [diagnosis.message, request, wait].filter(Boolean).join(' '), reason };
}

/** The providers that AWS's time-out is still being waited out for, though they have ended without answering. */
export function diagnoseAwaitedProviders(records: Records, root: Stack, startedAt: number): Diagnosis[] {
  const { engine, services } = records;
  return engine.stacks
    .family(root)
    .flatMap((stack) =>
      (isBusy(stack.status) ? services.customRequests.list(stack.id) : [])
        .filter((request) => !request.response && isHopeless(services, request))
        .flatMap(
          (request) =>
            diagnose(records, stack, request.logicalId, invocationsFor(services, request), { startedAt }) ?? [],
        ),
    );
}

function diagnose(
  records: Records,
  stack: Stack,
  logicalId: string,
  invocations: Invocation[],
  { startedAt, answer }: { startedAt: number; answer?: string },
): Diagnosis | undefined {
  const { engine, services } = records;
  const invocation = culpritAmong(invocations, answer !== undefined);
  if (!invocation) return undefined;
  const { owner } = invocation;
  const home =
    engine.stacks.live().find(({ id }) => id === owner?.stackId) ?? (owner?.stackId === stack.id ? stack : undefined);
  const source = deployedSource(engine, home ?? stack, startedAt);
  const inputs = { parameters: home?.definition ? valuesOf(home.definition) : {}, region: stack.region };
  const code = home && owner && inlineCodeOf(source.text, owner.logicalId, inputs);
  const { cause, message, output, property, codeLine, culprit } = explainProvider({
    invocation,
    name: home && owner ? resourcePath(engine, home, owner.logicalId) : (invocation.functionArn.split(':')[6] ?? ''),
    source: code?.source,
    log: services.lambda.invocations.logOf(invocation),
    answer,
    template: deployedSource(engine, stack, startedAt).text,
    dropped: droppedFor(records, stack, invocation),
  });
  const inFunction = home && owner && ['Resources', owner.logicalId, ...(property ? ['Properties', property] : [])];
  const position = codeLine === undefined || property === 'Handler' ? undefined : code?.positionOf(codeLine);
  return {
    resource: resourcePath(engine, stack, logicalId),
    ...((culprit && placeOfCulprit(engine, stack, culprit, startedAt)) ??
      place(source, inFunction ?? ['Resources', logicalId], position)),
    cause,
    message,
    output,
  };
}

/**
 * A framework such as the CDK's reports the failure of the user's function, which it invokes. Its own functions fail on
 * purpose, to be tried again, so their failures count only if no answer came.
 */
function culpritAmong(invocations: Invocation[], answered: boolean): Invocation | undefined {
  const wentWrong = invocations.filter(({ outcome }) => /^(failed|timed-out|refused)$/.test(outcome?.kind ?? ''));
  const outermost = invocations.findLast(({ parentId }) => parentId === undefined);
  const inner = wentWrong.findLast(({ parentId }) => parentId !== undefined);
  if (inner || !answered) return inner ?? wentWrong.at(-1) ?? outermost;
  // What a function does after it has answered is not why the resource failed.
  return outermost && { ...outermost, outcome: undefined };
}

function droppedFor(
  records: Records,
  { id, region }: Stack,
  { network, functionArn }: Invocation,
): Obstacle | undefined {
  if (!network) return undefined;
  const { address: privateAddress, vpcId, securityGroupIds, drops } = network;
  const sender = { id: functionArn, stackId: id, region, vpcId, privateAddress, securityGroupIds };
  return droppedTraffic([dropsOf(records, sender, drops)], undefined, 'function');
}
