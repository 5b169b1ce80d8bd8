import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { LARGEST_LOG } from '../../protocol/control/console.ts';
import { editorBasics } from '../components/editor.ts';
import { plain } from '../format.ts';

const BATCH_MS = 50;
/** The view follows the end until the user scrolls further up than this. */
const NEAR_END_PX = 40;

/** A log that grows. What arrives is added in batches, and the oldest lines go once there is too much. */
export class LogView {
  private readonly view: EditorView;
  private waiting = '';
  private timer: number | undefined;
  private following = true;
  private touched = false;

  constructor(parent: HTMLElement) {
    const follow = EditorView.updateListener.of(({ geometryChanged, view: { scrollDOM } }) => {
      if (geometryChanged && this.following) scrollDOM.scrollTop = scrollDOM.scrollHeight;
    });
    this.view = new EditorView({ parent, extensions: [editorBasics('Log'), EditorState.readOnly.of(true), follow] });
    const { dom, scrollDOM } = this.view;
    // The view also scrolls by itself, as it corrects its guess at the height of a long text.
    const touch = (): void => {
      this.touched = true;
      // A key may jump to the start or to a match, which must not be undone before the scroll is heard of.
      this.following = false;
      requestAnimationFrame(() => requestAnimationFrame(() => this.noteScroll()));
    };
    for (const type of ['wheel', 'keydown', 'pointerdown'])
      dom.addEventListener(type, touch, { capture: true, passive: true });
    scrollDOM.addEventListener('scroll', () => this.touched && this.noteScroll());
  }

  add(text: string): void {
    this.waiting += plain(text);
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** Takes the whole log. One that has only grown keeps the reader's place and selection. */
  show(whole: string): void {
    const [before, text] = [this.view.state.doc.toString(), plain(whole)];
    const from = text.startsWith(before) ? before.length : 0;
    this.view.dispatch({ changes: { from, to: before.length, insert: text.slice(from) } });
  }

  destroy(): void {
    clearTimeout(this.timer);
    this.view.destroy();
  }

  private noteScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.view.scrollDOM;
    this.following = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  }

  private flush(): void {
    const { view, waiting } = this;
    const { length } = view.state.doc;
    const surplus = Math.min(length, Math.max(0, length + waiting.length - LARGEST_LOG));
    view.dispatch({
      changes: [
        { from: 0, to: surplus },
        { from: length, insert: waiting },
      ],
    });
    this.waiting = '';
    this.timer = undefined;
  }
}
