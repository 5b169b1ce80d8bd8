import { lazy, type ReactNode, Suspense } from 'react';
import type { SourceView } from '../../protocol/control/console.ts';
import { fileName } from '../format.ts';

const CodeView = lazy(() => import('./code-view.tsx'));

/** Shows a template under its file's name. */
export function Source({ text, file, line }: SourceView): ReactNode {
  return (
    <figure className="source">
      <figcaption title={file}>
        {file ? fileName(file) : 'Template'}
        {line !== undefined && `, line ${line}`}
      </figcaption>
      <Suspense>
        <CodeView text={text} line={line} />
      </Suspense>
    </figure>
  );
}
