import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import type { JsonPath } from '../protocol/json.ts';
import type { Position } from './diagnostic.ts';
import { formatOf, normalized, positionAt } from './read/syntax.ts';

/**
 * Where a path leads in a template's text: to a member's key, or to a list's item. A path that goes on beyond what is
 * written stops at the last place that is. This module loads a second YAML parser, so import it when it is needed.
 */
export function locate(text: string, path: JsonPath): Position {
  const source = normalized(text);
  try {
    return positionAt(source, formatOf(source) === 'json' ? offsetInJson(source, path) : offsetInYaml(source, path));
  } catch {
    // The parsers recover from bad syntax, but not from nesting that exhausts the stack.
    return { line: 1, column: 1 };
  }
}

function offsetInJson(source: string, path: JsonPath): number {
  let node = parseTree(source);
  let offset = 0;
  for (const step of path) {
    const child: JsonNode | undefined =
      node?.type === 'array'
        ? node.children?.[Number(step)]
        : node?.children?.findLast((member) => member.children?.[0]?.value === step);
    if (!child) break;
    offset = child.offset;
    node = child.type === 'property' ? child.children?.[1] : child;
  }
  return offset;
}

function offsetInYaml(source: string, path: JsonPath): number {
  let node: unknown = parseDocument(source, { schema: 'failsafe', uniqueKeys: false }).contents;
  let offset = 0;
  for (const step of path) {
    // A short form is a level of the path, but only a tag in the text.
    if (isNode(node) && node.tag === `!${String(step).replace('Fn::', '')}`) continue;
    const member = isMap(node) ? node.items.findLast(({ key }) => isScalar(key) && key.value === step) : undefined;
    const start = isSeq(node) ? node.items[Number(step)] : member?.key;
    if (!isNode(start) || !start.range) break;
    offset = start.tag ? source.lastIndexOf(start.tag, start.range[0]) : start.range[0];
    node = member ? member.value : start;
  }
  return Math.max(0, offset);
}
