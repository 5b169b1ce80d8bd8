// Finds the files that an agent follows, and cuts their text into events.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { LogFile } from './plans.ts';

const WILDCARD = /[*?[{]/;
const COMPRESSED = /\.(gz|zip|tar|tgz|bz2|rar)$/;

/** A pattern for bash that matches at least the files that the agent's does. */
export function shellPatternOf(pattern: string): string {
  return pattern.replace(/\{[^}]*\}/g, '*').replace(/[^/]*\*\*.*/, '**');
}

export function pathsOf({ pattern, blacklist, hasStreamPerFile }: LogFile): string[] {
  const excluded = expressionOf(blacklist);
  const found = matchesOf(pattern).flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && !COMPRESSED.test(path) && !excluded?.test(basename(path))
      ? { path, at: stats.mtimeMs }
      : [];
  });
  return found
    .sort((a, b) => a.at - b.at)
    .slice(hasStreamPerFile ? 0 : -1)
    .map(({ path }) => path);
}

function matchesOf(pattern: string): string[] {
  if (!WILDCARD.test(pattern)) return existsSync(pattern) ? [pattern] : [];
  const root = pattern.slice(0, pattern.lastIndexOf('/', pattern.search(WILDCARD)) + 1);
  const depth = pattern.includes('**') ? Infinity : pattern.slice(root.length).split('/').length;
  const source = pattern.replace(/\*\*\/?|\{[^}]*\}|\[!|[*?.+^$()|\\]/g, (token) => {
    if (token.startsWith('{')) return `(${token.slice(1, -1).replaceAll(',', '|')})`;
    return { '**': '.*', '**/': '(.*/)?', '*': '[^/]*', '?': '[^/]', '[!': '[^' }[token] ?? `\\${token}`;
  });
  const expression = expressionOf(`^${source}$`);
  return below(root, depth).filter((path) => expression?.test(path));
}

function below(folder: string, depth: number): string[] {
  if (depth === 0 || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? below(path, depth - 1) : path;
  });
}

/** Reads one of Go's or Python's expressions. One that JavaScript cannot read counts as absent. */
function expressionOf(source: string | undefined): RegExp | undefined {
  if (source === undefined) return undefined;
  try {
    return new RegExp(source.replaceAll('(?i)', '').replaceAll('(?P<', '(?<'), source.includes('(?i)') ? 'i' : '');
  } catch {
    return undefined;
  }
}

/** By default, an indented line continues the event before it. */
export function eventsIn(
  text: string,
  { eventStart, filters = [] }: Pick<LogFile, 'eventStart' | 'filters'>,
): string[] {
  const start = expressionOf(eventStart) ?? /^\S/;
  const events: string[] = [];
  for (const line of text.split(/\r?\n/).filter(Boolean)) {
    events.push(events.length === 0 || start.test(line) ? line : `${events.pop()}\n${line}`);
  }
  return filters.reduce((kept, { type, expression }) => {
    const filter = expressionOf(expression);
    return filter ? kept.filter((event) => filter.test(event) === (type === 'include')) : kept;
  }, events);
}
