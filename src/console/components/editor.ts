import { defaultKeymap } from '@codemirror/commands';
import { search, searchKeymap } from '@codemirror/search';
import type { Extension } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';

/** What templates and logs share: line numbers, keys and a search. Only the lines in sight are in the page. */
export function editorBasics(label: string): Extension {
  return [
    lineNumbers(),
    highlightSpecialChars(),
    search({ top: true }),
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ 'aria-label': label }),
  ];
}
