import type { SyntaxNode, Word } from 'unbash';
import { isKnown } from '../text.ts';

// A template fills its parameters into a script's conditions, which are then decided before the script runs.

type Expand = (word: Word) => string;

/** Gives the outcome of a condition that only compares known texts, and undefined for any other. */
export function outcomeOf(node: SyntaxNode, expand: Expand): boolean | undefined {
  switch (node.type) {
    case 'CompoundList':
      return node.commands.length === 1 ? outcomeOf(node.commands[0]!, expand) : undefined;
    case 'Statement':
      return outcomeOf(node.command, expand);
    case 'TestCommand':
      return outcomeOf(node.expression, expand);
    case 'TestBinary':
      return compared([expand(node.left), node.operator, expand(node.right)]);
    case 'TestUnary':
      return compared([node.operator, expand(node.operand)]);
    case 'Command': {
      const words = [node.name ?? [], node.args]
        .flat()
        .map((word) => (word.type === 'Word' ? expand(word) : word.text));
      if (words[0] === '[' || words[0] === 'test') return compared(words.slice(1, words[0] === '[' ? -1 : undefined));
      return words.length === 1 && /^(true|false)$/.test(words[0]!) ? words[0] === 'true' : undefined;
    }
    default:
      return undefined;
  }
}

/** Whether a pattern of `case` matches, if both are known and the pattern is plain or `*`. */
export function matches(value: string, pattern: string): boolean | undefined {
  return pattern === '*' || compared([value, '=', pattern]);
}

function compared(words: string[]): boolean | undefined {
  if (!words.every((word) => isKnown(word) && !/[*?[~]/.test(word))) return undefined;
  const [first = '', second = '', third] = words;
  if (words.length === 2 && /^-[nz]$/.test(first)) return (second === '') === (first === '-z');
  return words.length === 3 && /^(==?|!=)$/.test(second) ? (first === third) === (second !== '!=') : undefined;
}
