const ROOT = 0;
const CODES = 0x1_0000;

/** Finds many words in one pass over a text, with the automaton of Aho and Corasick. A state is a prefix of a word. */
export class WordSearch {
  /** Long words make millions of states, nearly all with one child, so a first child is kept in arrays and not in the map. */
  private readonly firstCodes: Uint16Array;
  private readonly firstChildren: Uint32Array;
  private readonly otherChildren = new Map<number, number>();
  private readonly lengths: Uint32Array;
  /** For each state, its longest proper suffix that is a state too. */
  private readonly fallbacks: Uint32Array;
  /** For each state, its longest suffix that is a whole word, or the root. */
  private readonly matches: Uint32Array;
  private states = 1;

  constructor(words: Iterable<string>) {
    let growing = [...words].filter(Boolean).map((word) => ({ word, state: ROOT }));
    const mostStates = growing.reduce((sum, { word }) => sum + word.length, 1);
    this.firstCodes = new Uint16Array(mostStates);
    this.firstChildren = new Uint32Array(mostStates);
    this.lengths = new Uint32Array(mostStates);
    this.fallbacks = new Uint32Array(mostStates);
    this.matches = new Uint32Array(mostStates);
    // The words grow together, a character at a time, because a state's fallback is always a shorter state.
    for (let index = 0; growing.length > 0; index++) {
      for (const each of growing) {
        each.state = this.add(each.state, each.word.charCodeAt(index));
        if (each.word.length === index + 1) this.matches[each.state] = each.state;
      }
      growing = growing.filter(({ word }) => word.length > index + 1);
    }
  }

  /** Offers the words that end at each place in the text, the longest first, until `take` returns true. */
  find(text: string, take: (start: number, end: number) => boolean): void {
    for (let end = 1, state = ROOT; end <= text.length; end++) {
      state = this.next(state, text.charCodeAt(end - 1));
      let match = this.matches[state]!;
      while (match !== ROOT && !take(end - this.lengths[match]!, end)) match = this.matches[this.fallbacks[match]!]!;
    }
  }

  /** The length of the longest end of the text with which a word begins. */
  overlap(text: string): number {
    let state = ROOT;
    for (let index = 0; index < text.length; index++) state = this.next(state, text.charCodeAt(index));
    return this.lengths[state]!;
  }

  private add(parent: number, code: number): number {
    const existing = this.childOf(parent, code);
    if (existing !== ROOT) return existing;
    const fallback = parent === ROOT ? ROOT : this.next(this.fallbacks[parent]!, code);
    const state = this.states++;
    this.lengths[state] = this.lengths[parent]! + 1;
    this.fallbacks[state] = fallback;
    this.matches[state] = this.matches[fallback]!;
    if (this.firstChildren[parent] === ROOT) {
      this.firstCodes[parent] = code;
      this.firstChildren[parent] = state;
    } else this.otherChildren.set(parent * CODES + code, state);
    return state;
  }

  /** The root is no state's child, so it stands for none. */
  private childOf(parent: number, code: number): number {
    const first = this.firstChildren[parent]!;
    if (first === ROOT || this.firstCodes[parent] === code) return first;
    return this.otherChildren.get(parent * CODES + code) ?? ROOT;
  }

  private next(from: number, code: number): number {
    for (let state = from; ; state = this.fallbacks[state]!) {
      const child = this.childOf(state, code);
      if (child !== ROOT || state === ROOT) return child;
    }
  }
}
