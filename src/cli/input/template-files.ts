import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isJsonObject, type Json } from '../../lib/json.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import { readText } from './read-text.ts';

/**
 * A template and the local files that it nests or includes, at any depth, by absolute path. They go to the server
 * as they are, so that its line numbers are the user's. What is wrong with them is for the server to say.
 * `onFile` hears of each file before it is looked for, there or not.
 */
export async function readTemplateFiles(
  root: string,
  onFile?: (file: string) => void,
): Promise<Record<string, string>> {
  const texts = new Map<string, string>();
  const files = new Set([root]);
  onFile?.(root);
  for (const file of files) {
    const text = await readText(file);
    texts.set(file, text);
    for (const location of await locationsIn(text)) {
      const path = resolve(dirname(file), location);
      onFile?.(path);
      if (existsSync(path)) files.add(path);
    }
  }
  return Object.fromEntries(texts);
}

async function locationsIn(text: string): Promise<string[]> {
  if (!/TemplateURL|AWS::Include/.test(text)) return [];
  const { parseTemplate } = await import('../../template/parse.ts');
  try {
    return locationsBelow(parseTemplate(text).document);
  } catch {
    return [];
  }
}

function locationsBelow(value: Json): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const own =
    isJsonObject(value) &&
    ((value.Type === STACK_TYPE && memberOf(value.Properties, 'TemplateURL')) ||
      (value.Name === 'AWS::Include' && memberOf(value.Parameters, 'Location')));
  return [...(typeof own === 'string' ? [own] : []), ...Object.values(value).flatMap(locationsBelow)];
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  return isJsonObject(value) ? value[key] : undefined;
}
