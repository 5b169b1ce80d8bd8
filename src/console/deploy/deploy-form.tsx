import { type ReactNode, useEffect, useState } from 'react';
import { navigate } from 'wouter/use-hash-location';
import type { Review, Started } from '../../protocol/console.ts';
import type { StackPlan } from '../../protocol/plan.ts';
import { stackNameOf } from '../../protocol/stack-name.ts';
import { toStack } from '../addresses.ts';
import { Heading } from '../parts/heading.tsx';
import { post } from '../server.ts';
import { Changes } from './changes.tsx';
import { type Draft, rootOf } from './draft.ts';
import { Fields } from './fields.tsx';
import { Findings, type Place, Tally } from './findings.tsx';
import { TemplateEditor } from './template-editor.tsx';

const TYPING_PAUSE_MS = 300;

/** Forms that were left half done, by stack. In memory only, since they may hold secrets. */
const unsent = new Map<string, Draft>();

export function DeployForm({ initial }: { initial: Draft }): ReactNode {
  const key = toStack(initial);
  const [draft, setDraft] = useState(unsent.get(key) ?? initial);
  const [place, setPlace] = useState<Place>({ file: draft.file });
  const [review, setReview] = useState<Review>();
  const [planned, setPlanned] = useState<{ draft: Draft; request: Draft; plan: StackPlan }>();
  const [problem, setProblem] = useState<string>();
  const [waiting, setWaiting] = useState(false);
  const hasTemplate = Boolean(draft.texts[draft.file]?.trim());
  // Any edit takes the plan back, so what is deployed is what was shown.
  const shown = planned?.draft === draft ? planned : undefined;

  useEffect(() => {
    let isCurrent = true;
    const check = async (): Promise<void> => {
      const found = hasTemplate ? await post<Review>('console/review', {}, draft) : undefined;
      if (isCurrent) setReview(found);
    };
    const timer = setTimeout(
      () => check().catch(({ message }: Error) => isCurrent && setProblem(message)),
      TYPING_PAUSE_MS,
    );
    setProblem(undefined);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [draft, hasTemplate]);

  function change(changes: Partial<Draft>): void {
    const changed = { ...(unsent.get(key) ?? draft), ...changes };
    unsent.set(key, changed);
    setDraft(changed);
  }

  async function preview(): Promise<void> {
    const found = await post<Review>('console/review', {}, draft);
    const given = Object.entries(draft.parameters).filter(([each]) =>
      found.parameters.some(({ name }) => name === each),
    );
    const request = { ...draft, parameters: Object.fromEntries(given) };
    setReview(found);
    setPlanned({ draft, request, plan: await post<StackPlan>('plan', {}, request) });
  }

  async function deploy(request: Draft): Promise<void> {
    const { refusals } = await post<Started>('console/deploy', {}, request);
    if (refusals.length > 0) throw new Error(refusals.map(({ message }) => message).join('\n'));
    unsent.delete(key);
    navigate(toStack(request));
  }

  function submit(): void {
    setWaiting(true);
    setProblem(undefined);
    (shown ? deploy(shown.request) : preview())
      .catch(({ message }: Error) => setProblem(message))
      .finally(() => setWaiting(false));
  }

  function open(texts: Record<string, string>): void {
    const file = rootOf(texts);
    const isNamedByUser = draft.name !== '' && (initial.name !== '' || draft.name !== stackNameOf(draft.file));
    change({ texts, file, name: isNamedByUser ? draft.name : stackNameOf(file) });
    setPlace({ file });
  }

  // The plan repeats check's errors, and may add the deployment's own refusal.
  const findings = [
    ...(review?.findings ?? []),
    ...(shown?.plan.errors.filter(({ rule }) => rule === 'refused') ?? []),
  ];
  const verb = shown?.plan.operation === 'update' ? 'Update' : 'Create';
  const willFail = findings.some(({ severity }) => severity === 'error');
  return (
    <>
      <Heading title="Deploy a template" />
      <div className="view deploy">
        <TemplateEditor
          draft={draft}
          place={place}
          onPlace={setPlace}
          onOpen={open}
          onChange={change}
          onProblem={setProblem}
        />
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (!waiting) submit();
          }}
        >
          <div className="scrolls">
            {!shown && <Fields draft={draft} fields={review?.parameters ?? []} onChange={change} />}
            <Findings findings={findings} onPlace={setPlace} />
            {shown && <Changes plan={shown.plan} />}
          </div>
          {problem && (
            <p className="notice bad" role="alert">
              {problem}
            </p>
          )}
          <footer className="row">
            <span className="grows" role="status">
              {review && <Tally findings={findings} />}
            </span>
            {shown && (
              <button type="button" className="button" onClick={() => setPlanned(undefined)}>
                Back
              </button>
            )}
            <button
              type="submit"
              // The second click of a double one would deploy what the first has only just shown.
              onClick={(event) => event.detail > 1 && event.preventDefault()}
              className="button primary"
              disabled={!hasTemplate}
              aria-busy={waiting}
            >
              {shown ? `${verb} ${draft.name}${willFail ? ' anyway' : ''}` : 'Preview the changes'}
            </button>
          </footer>
        </form>
      </div>
    </>
  );
}
