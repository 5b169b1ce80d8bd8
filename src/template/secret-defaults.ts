import { isMap, isNode } from 'yaml';
import { MASK } from '../lib/mask.ts';
import { yamlTreeOf } from './read/yaml-tree.ts';

/**
 * Masks the defaults of NoEcho parameters in a template's text, line for line, for code frames. The template need not
 * be valid.
 */
export function withoutSecretDefaults(text: string): string {
  if (!text.includes('NoEcho')) return text;
  const tree = yamlTreeOf(text);
  if (!tree) return masked(text);
  const parameters = tree.get('Parameters');
  let [shown, copied] = ['', 0];
  for (const { value: declaration } of isMap(parameters) ? parameters.items : []) {
    if (!isMap(declaration) || !/^(true|yes|on)$/i.test(String(declaration.get('NoEcho')))) continue;
    const value = declaration.get('Default', true);
    if (!isNode(value) || !value.range) continue;
    const [start, end] = value.range;
    shown += text.slice(copied, start) + masked(text.slice(start, end));
    copied = end;
  }
  return shown + text.slice(copied);
}

function masked(lines: string): string {
  return lines.replace(/\S.*/g, MASK);
}
