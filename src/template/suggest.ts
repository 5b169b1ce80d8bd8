import { distance } from 'fastest-levenshtein';

/** Returns a sentence, with its leading space, that offers the closest candidate. It is empty if none is close. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  let best: string | undefined;
  let limit = Math.min(3, Math.ceil(name.length / 3));
  for (const candidate of name.length > 255 ? [] : candidates) {
    if (Math.abs(candidate.length - name.length) > limit) continue;
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best === undefined ? '' : ` Did you mean ${best}?`;
}

/** Works like `didYouMean`, but lists the candidates when none is close. */
export function offer(name: string, candidates: readonly string[]): string {
  if (candidates.length === 0) return '';
  const more = candidates.length > 12 ? ` and ${candidates.length - 12} more` : '';
  return didYouMean(name, candidates) || ` Choose from ${candidates.slice(0, 12).join(', ')}${more}.`;
}
