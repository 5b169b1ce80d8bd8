import { printParseErrorCode, visit } from 'jsonc-parser';
import type { Json } from '../../protocol/json.ts';
import { LIMITS } from '../limits.ts';
import { notWellFormed, numberFrom, positionAt } from './syntax.ts';

const CAUSES: Record<string, string> = {
  CommaExpected: 'A comma is missing before this.',
  ColonExpected: 'A colon is missing after the key.',
  PropertyNameExpected: 'A key in double quotes must come here. JSON allows no comma after the last member.',
  ValueExpected: 'A value must come here. JSON allows no comma after the last item.',
  CloseBraceExpected: 'A closing } is missing.',
  CloseBracketExpected: 'A closing ] is missing.',
  EndOfFileExpected: 'Text follows the closing brace of the template. Look for one } too many above.',
  InvalidCommentToken: 'JSON has no comments. Remove this one, or write the template in YAML.',
  UnexpectedEndOfString: 'This string is not closed on its line. Write a line break as \\n.',
  InvalidEscapeCharacter: 'This string has an escape that JSON lacks. Write a backslash as \\\\.',
  InvalidCharacter: 'This string holds a control character. Write a tab as \\t.',
};

/** Unlike `JSON.parse`, keeps the text of numbers and says where an error is. */
export function readJson(text: string): Json {
  const outermost = { keys: [] as string[], values: [] as Json[] };
  const parents: (typeof outermost)[] = [];
  let current = outermost;

  function open(offset: number): void {
    if (parents.push(current) > LIMITS.nesting) {
      throw notWellFormed('JSON', positionAt(text, offset), `Values nest more than ${LIMITS.nesting} levels deep.`);
    }
    current = { keys: [], values: [] };
  }

  function close(value: Json): void {
    current = parents.pop() ?? outermost;
    current.values.push(value);
  }

  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectProperty: (key) => current.keys.push(key),
      onObjectEnd: () => close(Object.fromEntries(current.keys.map((key, at) => [key, current.values[at] ?? null]))),
      onArrayEnd: () => close(current.values),
      onLiteralValue: (value: Json, offset, length) =>
        current.values.push(typeof value === 'number' ? numberFrom(text.slice(offset, offset + length)) : value),
      onError(code, offset) {
        const cause = CAUSES[printParseErrorCode(code)] ?? 'This is not JSON. Text needs straight double quotes.';
        throw notWellFormed('JSON', positionAt(text, offset), cause);
      },
    },
    { disallowComments: true },
  );
  return outermost.values[0] ?? null;
}
