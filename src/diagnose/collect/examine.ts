import type { TemplateRefusal } from '../../engine/errors.ts';
import type { Cause, Stack } from '../../engine/state/records.ts';
import { isOwnLimit } from '../../lib/api-error.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { Masker } from '../../store/redactor.ts';
import { withoutSecretDefaults } from '../../template/secret-defaults.ts';
import { sourceMapOf } from '../../template/source-map.ts';
import { isOurs } from '../catalogue.ts';
import { place } from '../causes/place.ts';
import { sentence } from '../causes/wording.ts';
import { diagnoseDocuments, diagnoseUnrun, isExplainedBy, WAITS } from './documents.ts';
import { type Failure, failuresSince, isAboutSignals, sourceOf } from './failures.ts';
import { type Examination, examineGuests } from './guest-causes.ts';
import { recordedListenerOf } from './lifecycle-hooks.ts';
import { diagnoseAwaitedProviders, diagnoseProvider } from './providers.ts';
import { retainedInTheWay } from './retained.ts';
import type { Sources } from './sources.ts';
import { resourcePath } from './stack-family.ts';

/** The causes of what failed in a stack and its nested stacks since a time, without what only followed from them. */
export async function examine(sources: Sources, root: Stack, startedAt: number): Promise<Examination> {
  const { engine } = sources;
  const failures = failuresSince(engine, root, startedAt);
  const [first] = failures;
  // When something else failed first, the rollback cut the guests short and their failures mean nothing.
  const { causes: ofGuests = [], oversights = [] } =
    !first || WAITS.includes(first.cause.rule) ? await examineGuests(sources, root, startedAt, first) : {};
  const ofRuns = diagnoseDocuments(sources, root, startedAt, first);
  const isUnexplained = ofRuns.length === 0 && ofGuests.every(({ cause }) => cause === 'no-signal');
  const ofDocuments = isUnexplained ? diagnoseUnrun(sources, root, startedAt, first) : ofRuns;
  const causes = [...ofGuests.filter((cause) => !isExplainedBy(ofDocuments, cause)), ...ofDocuments];
  const others = failures.filter((failure) =>
    ofDocuments.length > 0 ? !WAITS.includes(failure.cause.rule) : causes.length === 0 || !isAboutSignals(failure),
  );
  const mask = engine.redactor.maskerFor(root.id);
  const diagnoses: Diagnosis[] = [];
  for (const failure of others) {
    const ofProvider = diagnoseProvider(sources, failure, startedAt);
    // A provider that fails on Create often fails in the same way on the rollback's Delete.
    const isRepeat = ({ resource, line, cause }: Diagnosis): boolean =>
      resource === ofProvider?.resource && line === ofProvider.line && cause === ofProvider.cause;
    if (!ofProvider || !diagnoses.some(isRepeat)) diagnoses.push(ofProvider ?? diagnoseEvent(sources, failure));
  }
  const awaited = diagnoseAwaitedProviders(sources, root, startedAt);
  return {
    causes: masked([...causes, ...diagnoses, ...awaited], mask),
    oversights: oversights.map(mask),
  };
}

export function masked(causes: Diagnosis[], mask: Masker): Diagnosis[] {
  return causes.map((cause) => ({
    ...cause,
    message: mask(cause.message),
    output: cause.output && mask(cause.output),
    excerpt: cause.excerpt && { ...cause.excerpt, text: mask(cause.excerpt.text) },
  }));
}

function diagnoseEvent(sources: Sources, failure: Failure): Diagnosis {
  const { engine } = sources;
  const { stack, event, cause } = failure;
  const explanation = retainedInTheWay(sources, failure) ?? cause.explanation;
  const limit = cause.rule === 'lifecycle-hook' ? recordedListenerOf(sources, stack) : undefined;
  const ofStack = event.physicalId === stack.id;
  const parentPath = stack.parent
    ? resourcePath(engine, engine.stacks.get(stack.parent.id), stack.parent.logicalId)
    : null;
  return {
    resource: ofStack ? parentPath : resourcePath(engine, stack, event.logicalId),
    ...place(sourceOf(engine, cause), cause.path, cause.position),
    cause: cause.rule,
    ...wordsOf({ ...cause, explanation }, event.reason),
    ...(limit && { message: `${explanation} ${limit}` }),
  };
}

/** `reason` is shown as what AWS would say, so a reason that is our own goes into the message instead. */
function wordsOf(
  { rule, explanation }: Pick<Cause, 'rule' | 'explanation'>,
  reason = '',
): Pick<Diagnosis, 'message' | 'reason'> {
  if (explanation === undefined) return { message: reason };
  if (isOwnLimit(reason))
    return { message: explanation.includes(reason) ? explanation : `${sentence(reason)} ${explanation}` };
  return { message: explanation, reason: isOurs(rule) ? undefined : reason };
}

/** The causes of a request that was refused for its template or parameters. */
export function faultsOf({ source, diagnostics }: TemplateRefusal): Diagnosis[] {
  // No stack has taken the template's secrets, so the redactor knows none of them.
  const shown = withoutSecretDefaults(source.text);
  const map = sourceMapOf(source.text);
  return diagnostics.map(({ rule, path, position, explanation, awsMessage }) => ({
    resource: path[0] === 'Resources' && path[1] !== undefined ? String(path[1]) : null,
    ...place({ ...source, text: shown }, path, map.positionOf({ path, position })),
    cause: rule,
    ...wordsOf({ rule, explanation }, awsMessage),
  }));
}
