import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { LARGEST_LOG } from '../../protocol/console.ts';
import { plain } from '../format.ts';
import { editorBasics } from '../parts/editor.ts';

const BATCH_MS = 50;
/** The view follows the end until the user scrolls further up than this. */
const NEAR_END_PX = 40;

/** A log that grows. What arrives is added in batches, and the oldest lines go once there is too much. */
export class LogView {
  private readonly view: EditorView;
  private waiting = '';
  private timer: number | undefined;
  private following = true;
  private lastTop = 0;

  constructor(parent: HTMLElement) {
    this.view = new EditorView({ parent, extensions: [editorBasics('Log'), EditorState.readOnly.of(true)] });
    const { scrollDOM } = this.view;
    scrollDOM.addEventListener('scroll', () => {
      const { scrollTop, scrollHeight, clientHeight } = scrollDOM;
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.following = true;
      else if (scrollTop < this.lastTop) this.following = false;
      this.lastTop = scrollTop;
    });
  }

  add(text: string): void {
    this.waiting += plain(text);
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  destroy(): void {
    clearTimeout(this.timer);
    this.view.destroy();
  }

  private flush(): void {
    const { view, waiting } = this;
    const { length } = view.state.doc;
    const surplus = Math.min(length, Math.max(0, length + waiting.length - LARGEST_LOG));
    const changes = view.state.changes([
      { from: 0, to: surplus },
      { from: length, insert: waiting },
    ]);
    view.dispatch({
      changes,
      effects: this.following ? EditorView.scrollIntoView(changes.newLength, { y: 'end' }) : [],
    });
    this.waiting = '';
    this.timer = undefined;
  }
}
