import type { Assignment, Word } from 'unbash';
import { type Effort, STEPS } from '../effort.ts';
import { hole, variableHole } from '../text.ts';
import type { Call } from './script.ts';
import { expand } from './words.ts';

interface Value {
  text: string;
  /** The call whose `$?` it holds. */
  statusOf?: Call;
}

const LONGEST_VALUE = 4096;

/** A script's plain variables, as far as their values are sure, and what its words expand to. */
export class Variables {
  private readonly values = new Map<string, Value>();

  constructor(
    private readonly effort: Effort,
    private readonly lastCall: () => Call | undefined,
  ) {}

  assign({ name, value, append, index }: Assignment, { conditional }: Call): void {
    const assigned = value.type === 'Word' && !append && !index ? this.valueOf(value) : undefined;
    const isSure = assigned && !conditional && assigned.text.length <= LONGEST_VALUE && assigned.text !== hole();
    this.values.set(name, isSure ? assigned : { text: variableHole(name), statusOf: assigned?.statusOf });
  }

  delete(name: string): void {
    this.values.delete(name);
  }

  clear(): void {
    this.values.clear();
  }

  /** A variable that stands alone and unquoted gives as many words as it holds. */
  fieldsOf(word: Word | Assignment): Value[] {
    if (this.effort.exhausted) return [];
    if (word.type !== 'Word') return [{ text: word.text }];
    const value = this.values.get(/^\$\{?(\w+)\}?$/.exec(word.text)?.[1] ?? '');
    const fields = value ? (value.text.match(/\S+/g) ?? []).map((text) => ({ ...value, text })) : [this.valueOf(word)];
    return this.effort.allows(fields.length * STEPS.word + (value?.text.length ?? 0) * STEPS.character) ? fields : [];
  }

  valueOf(word: Word): Value {
    let statusOf: Call | undefined;
    const text = expand(word, (name) => {
      const value = name === '?' ? { text: variableHole(name), statusOf: this.lastCall() } : this.values.get(name);
      statusOf ??= value?.statusOf;
      return this.effort.allows((value?.text.length ?? 0) * STEPS.character) ? value?.text : undefined;
    });
    return { text, statusOf };
  }
}
