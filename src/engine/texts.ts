import { createHash } from 'node:crypto';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';
import type { Template } from '../template/model.ts';
import { parseTemplate } from '../template/parse.ts';

const PARSED_KEPT = 16;

export function textIdOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Templates by the hash of their text, so that a thousand stacks of one template store it once. */
export class Texts {
  private readonly texts: Collection<string>;
  private readonly parsed = new Map<string, Template>();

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
    const template = this.parsed.get(id) ?? parseTemplate(text());
    this.parsed.delete(id);
    this.parsed.set(id, template);
    for (const oldest of this.parsed.keys()) {
      if (this.parsed.size <= PARSED_KEPT) break;
      this.parsed.delete(oldest);
    }
    return template;
  }
}
