import { type Document, Lexer, parseDocument } from 'yaml';
import { LIMITS } from '../limits.ts';

/**
 * Says whether a text is too large for the parser that gives positions. That parser takes a hundred times the memory of
 * the one that reads a template's values, and has no limits.
 */
export function isTooLargeToParse(text: string): boolean {
  let [tokens, depth] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    if (token === '[' || token === '{') depth++;
    else if (token === ']' || token === '}') depth--;
    if (++tokens > LIMITS.yamlTokens || depth > LIMITS.nesting) return true;
  }
  return false;
}

/** Parses the nodes of a JSON or YAML text with their ranges, as far as it can be read. */
export function yamlTreeOf(text: string): Document | undefined {
  if (isTooLargeToParse(text)) return undefined;
  return parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
}
