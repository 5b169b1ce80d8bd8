import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { isMap, isNode, isScalar, isSeq } from 'yaml';
import { lastAtOrBefore } from '../lib/binary-search.ts';
import type { JsonPath } from '../lib/json.ts';
import { exceedsLimits } from '../lib/json-text.ts';
import type { Position } from './diagnostic.ts';
import { LIMITS } from './limits.ts';
import { formatOf, normalized } from './read/syntax.ts';
import { SCALAR_TYPES } from './read/yaml-scalars.ts';
import { yamlTreeOf } from './read/yaml-tree.ts';

/** Somewhere in a template, as written. */
export interface Place {
  path: JsonPath;
  /** An offset into the value of the string at `path`. */
  offset?: number;
  /** A place that has no path to follow has a position instead. */
  position?: Position;
}

interface SourceNode {
  /** The offset of a member's key, or of a list's item. */
  start: number;
  tag?: string;
  scalar?: { start: number; end: number; value: string };
  member(step: string): SourceNode | undefined;
}

/** Maps paths to positions in a template's text, whatever its line endings. */
export function sourceMapOf(text: string): SourceMap {
  return new SourceMap(normalized(text));
}

/**
 * Patterns for the source of one visible character, by the scalar's opening quote. Group 1 is an escape for white
 * space.
 */
const CHARACTER = new Map([
  ['"', /(\\[nrtfv\s]|\\u000[9ad]|\\u0020)|\\u\w{4}|\\x\w{2}|\\.|\S/gi],
  ["'", /''|\S/g],
]);

/**
 * Finds any number of places, down to a character of a string, from one reading of a JSON or YAML text. This module
 * loads a second YAML parser, so import it when it is needed.
 */
export class SourceMap {
  private root: SourceNode | undefined;
  private lineStarts: number[] | undefined;
  private readonly characters = new Map<SourceNode, { inValue: number[]; inSource: number[] }>();

  constructor(private readonly source: string) {}

  positionOf(place: Place): Position {
    if (place.position) return place.position;
    const offset = this.offsetOf(place);
    this.lineStarts ??= [0, ...Array.from(this.source.matchAll(/\n/g), ({ index }) => index + 1)];
    const line = lastAtOrBefore(this.lineStarts, offset);
    return { line: line + 1, column: offset - (this.lineStarts[line] ?? 0) + 1 };
  }

  offsetOf({ path, offset }: Place): number {
    const { node, whole } = this.follow(path);
    return (whole && offset !== undefined ? this.offsetInScalar(node, offset) : undefined) ?? node.start;
  }

  /** Returns a scalar's source text, with its quotes. */
  spellingOf(path: JsonPath): string | undefined {
    const { node, whole } = this.follow(path);
    return whole && node.scalar ? this.source.slice(node.scalar.start, node.scalar.end) : undefined;
  }

  /** A path that goes on beyond what is written stops at the last place that is. */
  private follow(path: JsonPath): { node: SourceNode; whole: boolean } {
    let node = (this.root ??= this.read());
    for (const step of path.map(String)) {
      const member = node.member(step);
      if (member) node = member;
      // A short form is a level of the path, but only a tag in the text.
      else if (node.tag !== `!${step.replace('Fn::', '')}`) return { node, whole: false };
    }
    return { node, whole: true };
  }

  /** Folding and indentation change only white space, so the nth visible character is the nth one written. */
  private offsetInScalar(node: SourceNode, offset: number): number | undefined {
    if (!node.scalar) return undefined;
    const { start, end, value } = node.scalar;
    let characters = this.characters.get(node);
    if (!characters) {
      const written = this.source.slice(start, end);
      const opening = /^(["']|[|>].*)?/.exec(written)?.[0] ?? '';
      const visible = written.slice(opening.length).matchAll(CHARACTER.get(opening) ?? /\S/g);
      const offsets = Array.from(visible, ({ 1: blank, index }) => (blank ? -1 : start + opening.length + index));
      characters = {
        inValue: [-1, ...Array.from(value.matchAll(/\S/g), ({ index }) => index)],
        inSource: offsets.filter((each) => each >= 0),
      };
      this.characters.set(node, characters);
    }
    const before = lastAtOrBefore(characters.inValue, offset - 1);
    return characters.inSource[before] ?? characters.inSource.at(-1);
  }

  private read(): SourceNode {
    if (formatOf(this.source) === 'yaml') return this.fromYaml(yamlTreeOf(this.source)?.contents, 0);
    return fromJson(exceedsLimits(this.source, { depth: LIMITS.nesting }) ? undefined : parseTree(this.source), 0);
  }

  private fromYaml(node: unknown, start: number): SourceNode {
    const member = membersOf(isMap(node) ? node.items.map(({ key }) => keyOf(key)) : undefined, (index) => {
      const pair = isMap(node) ? node.items[index] : undefined;
      const first = isSeq(node) ? node.items[index] : pair?.key;
      if (!isNode(first) || !first.range) return undefined;
      const [from] = first.range;
      const tagged = first.tag?.startsWith('!') ? this.source.lastIndexOf(first.tag, from) : -1;
      return this.fromYaml(pair ? pair.value : first, tagged < 0 ? from : tagged);
    });
    if (!isNode(node)) return { start, member };
    const [from = 0, end = 0] = node.range ?? [];
    const scalar = isScalar(node) ? { start: from, end, value: String(node.value) } : undefined;
    return { start, tag: node.tag, scalar, member };
  }
}

/** Returns a key as the template's reader would: `Yes` is `true`, and `010` is `8`. */
function keyOf(key: unknown): string {
  const text = String(key);
  const type = isScalar(key) && key.type === 'PLAIN' && !key.tag && SCALAR_TYPES.find((each) => each.resolve(text));
  return type ? String(type.construct(text)) : text;
}

function fromJson(node: JsonNode | undefined, start: number): SourceNode {
  const children = node?.children;
  const keys = node?.type === 'object' ? children?.map((property) => String(property.children?.[0]?.value)) : undefined;
  const member = membersOf(keys, (index) => {
    const child = children?.[index];
    return child && fromJson(keys ? child.children?.[1] : child, child.offset);
  });
  const scalar = node && { start: node.offset, end: node.offset + node.length, value: String(node.value) };
  return { start, scalar: children ? undefined : scalar, member };
}

/** Reads each member when it is first asked for. A list has no keys, and of two equal keys the last one counts. */
function membersOf(keys: string[] | undefined, read: (index: number) => SourceNode | undefined): SourceNode['member'] {
  const indexes = keys && new Map(keys.map((key, index) => [key, index]));
  const members = new Map<string, SourceNode | undefined>();
  return (step) => {
    if (!members.has(step)) members.set(step, read(indexes ? (indexes.get(step) ?? -1) : Number(step)));
    return members.get(step);
  };
}
