import { messageOf } from '../../lib/host-error.ts';
import type { Field } from './yaml-field.ts';

export const TEXT_KEYS = ['equals', 'contains', 'matches'] as const;

/** One thing that must be true of a text. */
export interface Expectation {
  kind: (typeof TEXT_KEYS)[number];
  text: string;
}

export function equalTo(text: string): Expectation {
  return { kind: 'equals', text };
}

export function containing(field: Field): Expectation {
  return { kind: 'contains', text: field.text() || field.fail('Any text contains the empty one.') };
}

function matching(field: Field): Expectation {
  const text = field.text() || field.fail('Any text matches the empty pattern.');
  try {
    new RegExp(text, 'm').test('');
  } catch (error) {
    field.fail(`${messageOf(error)}.`);
  }
  return { kind: 'matches', text };
}

export function holds({ kind, text }: Expectation, actual: string): boolean {
  if (kind === 'equals') return actual.trim() === text.trim();
  return kind === 'contains' ? actual.includes(text) : new RegExp(text, 'm').test(actual);
}

/** The words that complete "It should ...". */
function wording({ kind, text }: Expectation): string {
  return { equals: `be "${text}"`, contains: `contain "${text}"`, matches: `match /${text}/` }[kind];
}

export function readExpectations({
  equals,
  contains,
  matches,
}: Partial<Record<(typeof TEXT_KEYS)[number], Field>>): Expectation[] {
  return [
    ...(equals ? [equalTo(equals.text())] : []),
    ...(contains?.oneOrMore().map(containing) ?? []),
    ...(matches?.oneOrMore().map(matching) ?? []),
  ];
}

/** Returns a sentence about the expectations that do not hold, if there are any. */
export function unmet(subject: string, expectations: Expectation[], text: string): string | undefined {
  const broken = expectations.filter((expectation) => !holds(expectation, text));
  return broken.length === 0 ? undefined : `${subject} should ${broken.map(wording).join(' and ')}.`;
}
