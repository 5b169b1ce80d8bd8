import { messageOf } from '../../protocol/host-error.ts';
import type { Field } from './field.ts';

export const TEXT_KEYS = ['equals', 'contains', 'matches'] as const;

/** One thing that must be true of a text. */
export interface Expectation {
  /** Completes "It should ...". */
  wording: string;
  holds(text: string): boolean;
}

export function equalTo(expected: string): Expectation {
  return { wording: `be "${expected}"`, holds: (text) => text.trim() === expected.trim() };
}

export function containing(field: Field): Expectation {
  const part = field.text() || field.fail('Any text contains the empty one.');
  return { wording: `contain "${part}"`, holds: (text) => text.includes(part) };
}

function matching(field: Field): Expectation {
  const source = field.text() || field.fail('Any text matches the empty pattern.');
  try {
    const pattern = new RegExp(source, 'm');
    return { wording: `match /${source}/`, holds: (text) => pattern.test(text) };
  } catch (error) {
    return field.fail(`${messageOf(error)}.`);
  }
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

/** A sentence on those that do not hold, if there are any. */
export function unmet(subject: string, expectations: Expectation[], text: string): string | undefined {
  const broken = expectations.filter((expectation) => !expectation.holds(text));
  return broken.length === 0 ? undefined : `${subject} should ${broken.map(({ wording }) => wording).join(' and ')}.`;
}
