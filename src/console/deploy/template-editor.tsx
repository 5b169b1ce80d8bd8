import { type ReactNode, useRef } from 'react';
import { fileName } from '../format.ts';
import CodeView from '../parts/code-view.tsx';
import { type Draft, pathOf, readFiles } from './draft.ts';
import { EXAMPLES } from './examples.ts';
import type { Place } from './findings.tsx';

interface Props {
  draft: Draft;
  place: Place;
  onPlace: (place: Place) => void;
  onOpen: (texts: Record<string, string>) => void;
  onChange: (changes: Partial<Draft>) => void;
  onProblem: (message: string) => void;
}

export function TemplateEditor({ draft, place, onPlace, onOpen, onChange, onProblem }: Props): ReactNode {
  const chooser = useRef<HTMLInputElement>(null);
  const files = Object.keys(draft.texts);
  const text = draft.texts[place.file] ?? '';

  function choose(input: HTMLInputElement): void {
    readFiles([...(input.files ?? [])]).then(onOpen, ({ message }: Error) => onProblem(message));
    // Or choosing the same file again, after it has been edited, would do nothing.
    input.value = '';
  }

  return (
    <figure className="source">
      <figcaption className="row wraps">
        <button type="button" className="button" onClick={() => chooser.current?.click()}>
          Choose files
        </button>
        <input ref={chooser} type="file" multiple hidden onChange={({ target }) => choose(target)} />
        {files.length > 1 ? (
          <select aria-label="File" value={place.file} onChange={({ target }) => onPlace({ file: target.value })}>
            {files.map((file) => (
              <option key={file} value={file}>
                {fileName(file)}
                {file === draft.file && ' (the one deployed)'}
              </option>
            ))}
          </select>
        ) : (
          <span>{text ? fileName(draft.file) : 'or start from an example:'}</span>
        )}
        {!text &&
          Object.entries(EXAMPLES).map(([name, example]) => (
            <button key={name} type="button" className="button" onClick={() => onOpen({ [pathOf(name)]: example })}>
              {name}
            </button>
          ))}
      </figcaption>
      <CodeView
        key={place.file}
        text={text}
        line={place.line}
        onChange={(edited) => onChange({ texts: { ...draft.texts, [place.file]: edited } })}
      />
    </figure>
  );
}
