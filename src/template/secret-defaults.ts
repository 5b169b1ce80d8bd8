import { isMap, isNode, parseDocument } from 'yaml';

/** A template's text as a code frame may show it, line for line. The template need not be valid, nor all readable. */
export function withoutSecretDefaults(text: string): string {
  if (!text.includes('NoEcho')) return text;
  // JSON is YAML too.
  const parameters = parseDocument(text, { schema: 'failsafe', uniqueKeys: false }).get('Parameters');
  let [shown, copied] = ['', 0];
  for (const { value: declaration } of isMap(parameters) ? parameters.items : []) {
    if (!isMap(declaration) || !/^(true|yes|on)$/i.test(String(declaration.get('NoEcho')))) continue;
    const value = declaration.get('Default', true);
    if (!isNode(value) || !value.range) continue;
    const [start, end] = value.range;
    shown += text.slice(copied, start) + text.slice(start, end).replace(/\S.*/g, '****');
    copied = end;
  }
  return shown + text.slice(copied);
}
