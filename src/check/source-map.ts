import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import type { JsonPath } from '../protocol/json.ts';
import type { Position } from '../template/diagnostic.ts';
import { formatOf } from '../template/read/syntax.ts';
import type { Place } from './finding.ts';
import { lastAtOrBefore } from './text.ts';

interface Written {
  /** Of a member's key, or of a list's item. */
  start: number;
  tag?: string;
  scalar?: { start: number; end: number; value: string };
  members: Map<string, Written>;
}

/** What writes one character that is not white space, by the scalar's first character. Group 1 writes none. */
const CHARACTER = new Map([
  ['"', /(\\[nrtfv\s]|\\u000[9ad]|\\u0020)|\\u\w{4}|\\x\w{2}|\\.|\S/gi],
  ["'", /''|\S/g],
]);

/** Finds any number of places, down to a character of a string, from one reading of a JSON or YAML text. */
export class SourceMap {
  private root: Written | undefined;
  private lineStarts: number[] | undefined;
  private readonly characters = new Map<Written, { inValue: number[]; inSource: number[] }>();

  constructor(private readonly source: string) {}

  positionOf(place: Place): Position {
    if (place.position) return place.position;
    const offset = this.offsetOf(place);
    this.lineStarts ??= [0, ...[...this.source.matchAll(/\n/g)].map(({ index }) => index + 1)];
    const line = lastAtOrBefore(this.lineStarts, offset);
    return { line: line + 1, column: offset - (this.lineStarts[line] ?? 0) + 1 };
  }

  offsetOf({ path, offset }: Place): number {
    const { node, whole } = this.follow(path);
    return (whole && offset !== undefined ? this.offsetInScalar(node, offset) : undefined) ?? node.start;
  }

  /** A scalar's own characters, with its quotes. */
  spellingOf(path: JsonPath): string | undefined {
    const { node, whole } = this.follow(path);
    return whole && node.scalar ? this.source.slice(node.scalar.start, node.scalar.end) : undefined;
  }

  /** A path that goes on beyond what is written stops at the last place that is. */
  private follow(path: JsonPath): { node: Written; whole: boolean } {
    let node = (this.root ??= this.read());
    for (const step of path.map(String)) {
      const member = node.members.get(step);
      if (member) node = member;
      else if (node.tag !== `!${step.replace('Fn::', '')}`) return { node, whole: false };
    }
    return { node, whole: true };
  }

  /** Folding and indentation change only white space, so the nth visible character is the nth one written. */
  private offsetInScalar(node: Written, offset: number): number | undefined {
    if (!node.scalar) return undefined;
    const { start, end, value } = node.scalar;
    let characters = this.characters.get(node);
    if (!characters) {
      const written = this.source.slice(start, end);
      const opening = /^(["']|[|>].*)?/.exec(written)?.[0] ?? '';
      const visible = [...written.slice(opening.length).matchAll(CHARACTER.get(opening) ?? /\S/g)];
      characters = {
        inValue: [-1, ...[...value.matchAll(/\S/g)].map(({ index }) => index)],
        inSource: visible.filter(([, blank]) => !blank).map(({ index }) => start + opening.length + index),
      };
      this.characters.set(node, characters);
    }
    const before = lastAtOrBefore(characters.inValue, offset - 1);
    return characters.inSource[before] ?? characters.inSource.at(-1);
  }

  private read(): Written {
    if (formatOf(this.source) === 'json') return fromJson(parseTree(this.source), 0);
    return this.fromYaml(parseDocument(this.source, { schema: 'failsafe', uniqueKeys: false }).contents, 0);
  }

  private fromYaml(node: unknown, start: number): Written {
    const members = new Map<string, Written>();
    if (!isNode(node)) return { start, members };
    for (const { key, value } of isMap(node) ? node.items : []) {
      if (isScalar(key)) members.set(String(key.value), this.fromYaml(value, key.range?.[0] ?? start));
    }
    for (const [index, item] of isSeq(node) ? node.items.entries() : []) {
      if (!isNode(item) || !item.range) continue;
      const itemStart = item.tag?.startsWith('!') ? this.source.lastIndexOf(item.tag, item.range[0]) : item.range[0];
      members.set(String(index), this.fromYaml(item, itemStart));
    }
    const [from = 0, end = 0] = node.range ?? [];
    const scalar = isScalar(node) ? { start: from, end, value: String(node.value) } : undefined;
    return { start, tag: node.tag, scalar, members };
  }
}

function fromJson(node: JsonNode | undefined, start: number): Written {
  const members = (node?.children ?? []).map((child, index): [string, Written] => {
    const [key, value] = child.type === 'property' ? (child.children ?? []) : [undefined, child];
    return [String(key?.value ?? index), fromJson(value, child.offset)];
  });
  const scalar = node && { start: node.offset, end: node.offset + node.length, value: String(node.value) };
  return { start, scalar: node?.children ? undefined : scalar, members: new Map(members) };
}
