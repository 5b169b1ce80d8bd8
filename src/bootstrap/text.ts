import { lastAtOrBefore } from '../lib/binary-search.ts';
import type { Place } from '../template/source-map.ts';

/** Evaluated text that remembers where each of its characters was written. */
export interface Text {
  value: string;
  placeAt(offset: number): Place;
}

export function textAt(value: string, place: Place): Text {
  return { value, placeAt: () => place };
}

export function sliceText(text: Text, start: number, end?: number): Text {
  return { value: text.value.slice(start, end), placeAt: (offset) => text.placeAt(start + offset) };
}

export function joinTexts(parts: Text[], whenEmpty: Place): Text {
  const starts: number[] = [];
  let value = '';
  for (const part of parts) {
    starts.push(value.length);
    value += part.value;
  }
  return {
    value,
    placeAt(offset) {
      const index = lastAtOrBefore(starts, offset);
      return parts[index]?.placeAt(offset - (starts[index] ?? 0)) ?? whenEmpty;
    },
  };
}

const HOLE = /\uE000([^\uE000\uE001]*)\uE001/g;

/** Stands for a value that is not known yet. Shells, YAML and INI files all read it as part of a word. */
export function hole(name = ''): string {
  return `\uE000${name}\uE001`;
}

/** A shell variable's value. Its mark is not `$`, since the text may be read as a script again. */
export function variableHole(name: string): string {
  return hole(`%${name}`);
}

/** Whether a hole is for something other than a parameter or a resource. */
export function isAnonymous(name: string): boolean {
  return !/^\w/.test(name);
}

export function holesIn(value: string): string[] {
  return [...value.matchAll(HOLE)].map(([, name]) => name ?? '');
}

/** Whether a value has no hole, Mustache tag or dynamic reference, all of which are filled in later. */
export function isKnown(value: string): boolean {
  return !/\uE000|\{\{/.test(value);
}

/** Whether a value may turn out to be anything. A pseudo parameter is unknown, but always one plain word. */
export function isOpen(value: string): boolean {
  return value.includes('{{') || holesIn(value).some((name) => !name.startsWith('AWS::'));
}

export function withoutHoles(value: string): string {
  return value.replace(HOLE, '');
}

/** Writes a value's holes as the user wrote them, for a message. */
export function shown(value: string): string {
  return value.replace(HOLE, (_, name: string) =>
    isAnonymous(name) ? name.replace('%', '$') || '...' : `\${${name}}`,
  );
}
