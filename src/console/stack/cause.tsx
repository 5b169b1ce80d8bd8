import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { StackView, Verdict } from '../../protocol/control/console.ts';
import { Output } from '../components/output.tsx';
import { Source } from '../components/source.tsx';
import { inWords } from '../format.ts';
import { toInstance, toStack } from '../page-paths.ts';

/** A message quotes commands between backticks. */
function withCode(message: string): ReactNode[] {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

/** Shows what went wrong, beside the line that is to blame. */
export function Cause({ stack, verdict, item }: { stack: StackView; verdict: Verdict; item?: string }): ReactNode {
  const { diagnosis, templates } = verdict;
  const shown = diagnosis[Number(item) - 1] ?? diagnosis[0];
  const text = shown?.template === undefined ? undefined : templates[shown.template];
  return (
    <div className="causes">
      <div className="scrolls">
        {diagnosis.map((each, index) => (
          <article key={index} className="card cause" aria-current={each === shown}>
            <header className="row wraps">
              <h2>{each.resource ?? stack.name}</h2>
              <span className="tag bad">{inWords(each.cause)}</span>
              <span className="grows" />
              {each !== shown && each.line && (
                <Link href={toStack(stack, 'cause', `${index + 1}`)}>Line {each.line}</Link>
              )}
            </header>
            <p className="message">{withCode(each.message)}</p>
            {each.output && <Output text={each.output} />}
            {each.reason && <p className="muted">AWS's reason: {each.reason}</p>}
            {each.instanceId && (
              <footer className="row">
                <Link href={toInstance(each.instanceId)} className="button">
                  Logs of {each.instanceId}
                </Link>
              </footer>
            )}
          </article>
        ))}
      </div>
      {text !== undefined && <Source text={text} file={shown?.file ?? undefined} line={shown?.line ?? undefined} />}
    </div>
  );
}
