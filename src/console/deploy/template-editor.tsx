import { type ReactNode, useLayoutEffect, useRef } from 'react';
import rollingUpdate from '../../../examples/rolling-update.yaml';
import webServer from '../../../examples/web-server.yaml';
import CodeView from '../components/code-view.tsx';
import { fileName } from '../format.ts';
import { type Draft, readFiles, withFiles, withRoot, withTexts } from './draft.ts';
import type { Place } from './findings.tsx';

const EXAMPLES = { 'web-server.yaml': webServer, 'rolling-update.yaml': rollingUpdate };

interface Props {
  draft: Draft;
  place: Place;
  onPlace: (place: Place) => void;
  onChange: (draft: Draft) => void;
  onProblem: (message: string) => void;
}

export function TemplateEditor({ draft, place, onPlace, onChange, onProblem }: Props): ReactNode {
  const chooser = useRef<HTMLInputElement>(null);
  const files = Object.keys(draft.texts);
  const text = draft.texts[place.file] ?? '';

  /** Shows the root if it was chosen, and otherwise the file that was replaced. */
  function open(chosen: Record<string, string>): void {
    const opened = withFiles(draft, chosen, place.file);
    const candidates = [opened.file, place.file, ...Object.keys(opened.texts)];
    onChange(opened);
    onPlace({ file: candidates.find((file) => Object.hasOwn(chosen, fileName(file))) ?? opened.file });
  }

  // The form may be edited while the files are read.
  const latestOpen = useRef(open);
  useLayoutEffect(() => {
    latestOpen.current = open;
  });

  function choose(input: HTMLInputElement): void {
    readFiles([...(input.files ?? [])])
      .then((chosen) => latestOpen.current(chosen))
      .catch(({ message }: Error) => onProblem(message));
    // Otherwise choosing the same file again, after it has been edited, would do nothing.
    input.value = '';
  }

  const isAmbiguous = new Set(files.map(fileName)).size < files.length;
  const options = files.map((file) => (
    <option key={file} value={file}>
      {isAmbiguous ? file : fileName(file)}
    </option>
  ));
  return (
    <figure className="source">
      <figcaption className="row wraps">
        <button type="button" className="button" onClick={() => chooser.current?.click()}>
          Choose files
        </button>
        <input ref={chooser} type="file" multiple hidden onChange={({ target }) => choose(target)} />
        {files.length > 1 ? (
          <>
            <label className="row">
              Root
              <select
                aria-label="Root"
                value={draft.file}
                onChange={({ target }) => {
                  onChange(withRoot(draft, target.value));
                  onPlace({ file: target.value });
                }}
              >
                {options}
              </select>
            </label>
            <label className="row">
              Showing
              <select
                aria-label="Showing"
                value={place.file}
                onChange={({ target }) => onPlace({ file: target.value })}
              >
                {options}
              </select>
            </label>
          </>
        ) : (
          <span className="clipped">{text ? fileName(draft.file) : 'or start from an example:'}</span>
        )}
        {!text &&
          files.length <= 1 &&
          Object.entries(EXAMPLES).map(([name, example]) => (
            <button key={name} type="button" className="button" onClick={() => open({ [name]: example })}>
              {name}
            </button>
          ))}
        {text.includes('«secret ') && <span>Each «secret» stays on the server, which puts it back to deploy.</span>}
      </figcaption>
      <CodeView
        key={place.file}
        text={text}
        line={place.line}
        onChange={(edited) => onChange(withTexts(draft, { ...draft.texts, [place.file]: edited }))}
      />
    </figure>
  );
}
