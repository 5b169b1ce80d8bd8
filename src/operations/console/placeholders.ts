import { createHmac } from 'node:crypto';
import type { Masker } from '../../store/redactor.ts';

export const PLACEHOLDER = /«secret [\da-f]{6}»/g;

/**
 * Lets the page edit a text without being given the secrets in it. Each is replaced by a placeholder, and put back when
 * the text returns. A placeholder is a keyed hash, so it says nothing of its secret and still holds after a restart.
 */
export class Placeholders {
  private readonly secrets = new Map<string, string>();

  constructor(
    private readonly mask: Masker,
    private readonly key: string,
  ) {}

  /** Finds the secrets as what lies between the pieces that masking leaves. */
  hide(text: string): string {
    const [first = '', ...pieces] = this.mask(text).split(/\*{4,}/);
    let [shown, position] = [first, first.length];
    for (const [index, piece] of pieces.entries()) {
      const end = index === pieces.length - 1 ? text.length - piece.length : text.indexOf(piece, position + 1);
      shown += this.placeholderFor(text.slice(position, end)) + piece;
      position = end + piece.length;
    }
    return shown;
  }

  /** Puts back the secrets that `hide` has seen. Any other placeholder stays. */
  restore(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder) => this.secrets.get(placeholder) ?? placeholder);
  }

  private placeholderFor(secret: string): string {
    // These asterisks are the text's own.
    if (/^\*+$/.test(secret)) return secret;
    const placeholder = `«secret ${createHmac('sha256', this.key).update(`placeholder ${secret}`).digest('hex').slice(0, 6)}»`;
    this.secrets.set(placeholder, secret);
    return placeholder;
  }
}
