import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser';
import type { Json } from '../../lib/json.ts';
import type { TemplateError } from '../diagnostic.ts';
import { LIMITS } from '../limits.ts';
import { notWellFormed, numberFrom, positionAt, TOO_DEEP } from './syntax.ts';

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

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*|[[\]{}]/g;

/** Works like `JSON.parse`, but limits nesting, keeps the text of numbers, and gives the position of an error. */
export function readJson(text: string): Json {
  let depth = 0;
  const faithful = text.replace(TOKEN, (token, offset: number) => {
    if (token.startsWith('"')) return token;
    if (token === ']' || token === '}') depth--;
    else if (token !== '[' && token !== '{') return JSON.stringify(numberFrom(token));
    else if (++depth > LIMITS.nesting) throw syntaxError(text, offset, TOO_DEEP);
    return token;
  });
  try {
    // Quoting a malformed number would make it valid, so the text as written has to parse too.
    const value = JSON.parse(text) as Json;
    return faithful === text ? value : (JSON.parse(faithful) as Json);
  } catch {
    refuse(text);
  }
}

function refuse(text: string): never {
  const otherwise = 'This is not JSON. Text needs straight double quotes, and spacing needs plain spaces.';
  const onError = (code: ParseErrorCode, offset: number): never => {
    throw syntaxError(text, offset, CAUSES[printParseErrorCode(code)] ?? otherwise);
  };
  visit(text, { onError }, { disallowComments: true });
  throw syntaxError(text, 0, otherwise);
}

function syntaxError(text: string, offset: number, explanation: string): TemplateError {
  return notWellFormed('JSON', positionAt(text, offset), explanation);
}
