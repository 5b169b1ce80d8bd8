import { history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { syntaxHighlighting } from '@codemirror/language';
import { Compartment, EditorState } from '@codemirror/state';
import { Decoration, EditorView, keymap, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import { editorBasics } from './editor.ts';

interface CodeProps {
  text: string;
  /** The line to highlight and scroll to. */
  line?: number;
  /** With this, the text can be edited. */
  onChange?: (text: string) => void;
}

const marking = new Compartment();
const MARKED = Decoration.line({ class: 'marked-line' });

/** Shows or edits a template. YAML's grammar colours JSON too. */
export default function CodeView({ text, line, onChange }: CodeProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const editable = onChange !== undefined;
  const changed = useEffectEvent((edited: string) => edited !== text && onChange?.(edited));

  useEffect(() => {
    const editing = [
      history(),
      keymap.of(historyKeymap),
      placeholder('Paste a template here, in YAML or JSON.'),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && changed(state.doc.toString())),
    ];
    const extensions = [
      editorBasics('Template'),
      yaml(),
      syntaxHighlighting(classHighlighter),
      marking.of([]),
      editable ? editing : EditorState.readOnly.of(true),
    ];
    const made = (view.current = new EditorView({ parent: parent.current!, extensions }));
    return () => made.destroy();
  }, [editable]);

  useEffect(() => {
    const { doc } = view.current!.state;
    if (doc.toString() === text) return;
    view.current!.dispatch({ changes: { from: 0, to: doc.length, insert: text }, effects: marking.reconfigure([]) });
  }, [text, editable]);

  // An editor must not scroll back to the line with each key.
  const shown = editable ? '' : text;
  useEffect(() => {
    const startIn = ({ doc }: EditorState): number => doc.line(Math.min(line ?? 1, doc.lines)).from;
    const mark = EditorView.decorations.compute(['doc'], (state) => Decoration.set(MARKED.range(startIn(state))));
    const scroll = EditorView.scrollIntoView(startIn(view.current!.state), { y: 'center' });
    view.current!.dispatch({ effects: line ? [marking.reconfigure(mark), scroll] : marking.reconfigure([]) });
  }, [shown, line]);

  return <div ref={parent} className="code" />;
}
