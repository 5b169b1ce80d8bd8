import { readdirSync, readFileSync, statSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { stemOfChecksFile } from './checks-file-name.ts';
import { type Source, type Sources, TEMPLATE_ENDINGS } from './template-source.ts';

/**
 * Templates are known by their looks, so that one that cannot be parsed is still tried, and its refusal shown. The last
 * pattern finds a resource in a section whose name is misspelt.
 */
const LOOKS = [
  /^['"]?(Resources|AWSTemplateFormatVersion)['"]?\s*:/m,
  /"Resources"\s*:\s*\{|^\s*\{\s*"AWSTemplateFormatVersion"/,
  /^\w+: *\n +\w+: *\n +Type: +['"]?AWS::\w+::\w+['"]? *$/m,
];

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Finds the templates below some folders. One that another nests is part of that one, unless it has checks of its own. */
export async function findTemplates(folders: string[], sources: Sources): Promise<Source[]> {
  const found = new Set<Source>();
  for (const file of folders.flatMap((folder) => filesBelow(resolve(folder)))) {
    if (stemOfChecksFile(file) !== undefined || looksLikeTemplate(file)) found.add(await sources.read(file));
  }
  const nested = new Set([...found].flatMap(({ file, texts }) => Object.keys(texts).filter((each) => each !== file)));
  // Templates that nest each other would otherwise all be left out.
  const nestsItsParent = ({ file, texts }: Source): boolean =>
    [...found].some((other) => other.file !== file && other.file in texts && file in other.texts);
  return [...found].filter((source) => source.hasChecks || !nested.has(source.file) || nestsItsParent(source));
}

/** Links to folders are not followed, since they may lead in a circle. */
function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort((one, other) => (one.name < other.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesBelow(path);
      return TEMPLATE_ENDINGS.includes(extname(path).toLowerCase()) &&
        statSync(path, { throwIfNoEntry: false })?.isFile()
        ? path
        : [];
    });
}

function looksLikeTemplate(file: string): boolean {
  // Without its byte-order mark and zero bytes, a file in UTF-16 is found too, and then refused for its encoding.
  const lines = readFileSync(file, 'latin1')
    .replace(/[^\t\n -~]/g, '')
    .split('\n')
    .filter((line) => !/^\s*(#|---|$)/.test(line));
  // YAML lets a whole document be indented.
  const margin = /^ */.exec(lines[0] ?? '')![0];
  const text = lines.map((line) => (line.startsWith(margin) ? line.slice(margin.length) : line)).join('\n');
  return LOOKS.some((looks) => looks.test(text));
}
