import { ApiError } from '../../lib/api-error.ts';
import { INVALID } from './logs.ts';

const TERM = /\s*([?-]?)(?:"((?:[^"\\]|\\.)*)"|([^\s"]+))\s*/gy;

/**
 * Compiles a pattern for unstructured events. An event must have every plain term and no `-term`. It must have one
 * `?term` too, unless there are other terms, beside which AWS ignores those.
 */
export function matcherOf(pattern: string): (message: string) => boolean {
  const text = pattern.trim();
  if (/^[{[%]/.test(text)) {
    throw new ApiError(INVALID, 'Stackyard filters by terms alone, and not by JSON, fields or regular expressions.');
  }
  const matches = [...text.matchAll(TERM)];
  if (matches.map(([whole]) => whole).join('') !== text) throw new ApiError(INVALID, 'Invalid filter pattern');
  const marked = (mark: string): string[] =>
    matches.filter((each) => each[1] === mark).map(([, , quoted, bare]) => bare ?? quoted!.replace(/\\(.)/g, '$1'));
  const [required, excluded, optional] = [marked(''), marked('-'), marked('?')];
  return (message) => {
    const has = (term: string): boolean => message.includes(term);
    if (optional.length > 0 && optional.length === matches.length) return optional.some(has);
    return required.every(has) && !excluded.some(has);
  };
}
