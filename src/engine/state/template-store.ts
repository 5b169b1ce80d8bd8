import { createHash } from 'node:crypto';
import { RecentlyUsed } from '../../lib/recently-used.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Template } from '../../template/model.ts';
import { parseTemplate } from '../../template/parse.ts';

/** The size is in characters. A parsed template can take twenty times its text. */
const PARSED_KEPT = { count: 16, size: 2_000_000 };

function textIdOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Templates by the hash of their text, so that a thousand stacks of one template store it once. */
export class TemplateStore {
  private readonly texts: Collection<string>;
  private readonly parsed = new RecentlyUsed<Template>(PARSED_KEPT);

  constructor(store: Store) {
    this.texts = store.collection('template-texts');
  }

  save(text: string): string {
    const id = textIdOf(text);
    this.texts.put('', id, text);
    return id;
  }

  read(id: string): string {
    const text = this.texts.get('', id);
    if (text === undefined) throw new Error(`The store has lost template ${id}.`);
    return text;
  }

  parse(text: string): Template {
    return this.remember(textIdOf(text), () => text);
  }

  template(id: string): Template {
    return this.remember(id, () => this.read(id));
  }

  private remember(id: string, text: () => string): Template {
    return this.parsed.get(id, () => {
      const source = text();
      return { value: parseTemplate(source), size: source.length };
    });
  }
}
