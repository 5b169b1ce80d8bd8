import { type ReactNode, useEffect, useRef, useState } from 'react';
import { navigate } from 'wouter/use-hash-location';
import { AWS_REGIONS } from '../../lib/regions.ts';
import type { FormFinding, LastRequest, Preview, Review, Started } from '../../protocol/control/console.ts';
import { get, post } from '../client.ts';
import { Heading } from '../components/heading.tsx';
import { toStack } from '../page-paths.ts';
import { Changes } from './changes.tsx';
import type { Draft } from './draft.ts';
import { Fields } from './fields.tsx';
import { Findings, Notice, type Place, Tally } from './findings.tsx';
import { TemplateEditor } from './template-editor.tsx';

const TYPING_PAUSE_MS = 300;

/** Forms that were left half done, by stack. They are in memory only, since they may hold secrets. */
const unsent = new Map<string, Draft>();

/** The draft that was left at this address, unless the stack has been deployed since. */
function unsentFor(initial: Draft): Draft | undefined {
  const draft = unsent.get(toStack(initial));
  return initial.basis && initial.basis.askedAt !== draft?.basis?.askedAt ? undefined : draft;
}

export function DeployForm({ initial, onStartOver }: { initial: Draft; onStartOver: () => void }): ReactNode {
  const key = toStack(initial);
  const [resumed] = useState(unsentFor(initial));
  const [draft, setDraft] = useState(resumed ?? initial);
  // A change may follow a request, during which the form was edited.
  const latest = useRef(draft);
  const [place, setPlace] = useState<Place>({ file: draft.file });
  const [review, setReview] = useState<Review>();
  const [previewed, setPreviewed] = useState<{ draft: Draft; preview: Preview }>();
  const [problem, setProblem] = useState<string>();
  const [waiting, setWaiting] = useState(false);
  const hasTemplate = Boolean(draft.texts[draft.file]?.trim());
  // Any edit takes the preview back, so what is deployed is what was shown.
  const preview = previewed?.draft === draft ? previewed.preview : undefined;

  useEffect(() => {
    let isCurrent = true;
    const check = async (): Promise<void> => {
      const found = hasTemplate && draft.region ? await ask<Review>('review', draft) : undefined;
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
    latest.current = { ...latest.current, ...changes };
    unsent.set(key, latest.current);
    setDraft(latest.current);
  }

  function startOver(): void {
    unsent.delete(key);
    onStartOver();
  }

  /** Makes the form an update of the stack that has its name, with that stack's values where none was typed. */
  async function adoptStack(): Promise<void> {
    const { basis } = await get<LastRequest>('console/last-request', { region: draft.region, name: draft.name });
    change({ basis, inherits: true });
  }

  async function showPreview(): Promise<void> {
    const found = await ask<Preview>('preview', draft);
    setReview(found);
    setPreviewed({ draft, preview: found });
  }

  async function deploy(): Promise<void> {
    const { refusals } = await ask<Started>('deploy', draft);
    if (refusals.length > 0) {
      await showPreview();
      throw new Error(refusals.join('\n'));
    }
    unsent.delete(key);
    navigate(toStack(draft));
  }

  function run(work: () => Promise<void>): void {
    setWaiting(true);
    setProblem(undefined);
    work()
      .catch(({ message }: Error) => setProblem(message))
      .finally(() => setWaiting(false));
  }

  const { conflict, parameters = [], findings: found = [] } = preview ?? review ?? {};
  const findings = [...regionFindings(draft.region), ...found];
  const verb = preview?.operation === 'update' ? 'Update' : 'Create';
  const willFail = !preview?.refused && findings.some(({ severity }) => severity === 'error');
  return (
    <>
      <Heading title={draft.basis?.name === draft.name ? `Deploy ${draft.name} again` : 'Deploy a template'} />
      <div className="view deploy">
        <TemplateEditor draft={draft} place={place} onPlace={setPlace} onChange={change} onProblem={setProblem} />
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (!waiting) run(preview ? deploy : showPreview);
          }}
        >
          <div className="scrolls">
            {conflict?.kind === 'outdated' && (
              <Notice tone="bad" action="Start over" onAction={startOver}>
                {conflict.message}
              </Notice>
            )}
            {conflict?.kind === 'name-taken' && (
              <Notice tone="bad" action="Update that stack instead" onAction={() => run(adoptStack)}>
                {conflict.message}
              </Notice>
            )}
            {resumed && !preview && !conflict && (
              <Notice tone="busy" action="Discard them" onAction={startOver}>
                The form has changes that you left earlier and did not deploy.
              </Notice>
            )}
            {!preview && <Fields draft={draft} fields={parameters} onChange={change} />}
            <Findings findings={findings} onPlace={setPlace} />
            {preview && !preview.refused && <Changes stack={draft} preview={preview} />}
          </div>
          {problem && problem !== conflict?.message && (
            <p className="notice bad" role="alert">
              {problem}
            </p>
          )}
          <footer className="row">
            <span className="verdict" role="status">
              <Tally findings={findings} previewed={preview !== undefined} refused={preview?.refused === true} />
            </span>
            {preview && (
              <button type="button" className="button" onClick={() => setPreviewed(undefined)}>
                Back
              </button>
            )}
            <button
              type="submit"
              // The second click of a double one would deploy what the first has only just shown.
              onClick={(event) => event.detail > 1 && event.preventDefault()}
              className="button primary clipped"
              disabled={!hasTemplate || preview?.refused}
              aria-busy={waiting}
            >
              {preview ? `${verb} ${draft.name}${willFail ? ' anyway' : ''}` : 'Preview the changes'}
            </button>
          </footer>
        </form>
      </div>
    </>
  );
}

function ask<T>(route: string, draft: Draft): Promise<T> {
  return post(`console/${route}`, {}, { ...draft, cleared: undefined });
}

function regionFindings(region: string): FormFinding[] {
  if (region === '' || AWS_REGIONS.includes(region)) return [];
  const message = `Stackyard knows no AWS region ${region}. It will deploy there all the same, so check the spelling.`;
  return [{ severity: 'warning', rule: 'unknown-region', message }];
}
