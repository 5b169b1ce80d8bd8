import type { Json } from '../../lib/json.ts';
import { fail } from '../diagnostic.ts';
import { QUOTAS } from '../limits.ts';
import { readJson } from './json.ts';
import { formatOf, normalized } from './syntax.ts';
import { readYaml } from './yaml.ts';

/** Reads a template or an included fragment, with short forms written out. */
export function readDocument(text: string): Json {
  if (Buffer.byteLength(text) > QUOTAS.templateBytes) {
    fail(
      'quota',
      [],
      `Template may not exceed ${QUOTAS.templateBytes} bytes in size.`,
      'A template may be 1 MB at most. Move some of its resources into nested stacks.',
    );
  }
  const source = normalized(text);
  return formatOf(source) === 'json' ? readJson(source) : readYaml(source);
}
