import { Numeral, type Value } from './value.ts';

/** Formats JSON as Python writes it: ASCII only, and on one line with `, ` and `: ` unless an indent is given. */
export function formatValue(value: Value, indent?: number): string {
  const format = (item: Value, margin: string): string => {
    if (item instanceof Numeral) return item.text;
    if (typeof item === 'string') return quote(item);
    if (item === null || typeof item === 'boolean') return String(item);
    const inner = margin + ' '.repeat(indent ?? 0);
    const [open, close] = item instanceof Map ? '{}' : '[]';
    const members =
      item instanceof Map
        ? [...item].map(([key, member]) => `${quote(key)}: ${format(member, inner)}`)
        : item.map((member) => format(member, inner));
    if (indent === undefined || members.length === 0) return `${open}${members.join(', ')}${close}`;
    return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${margin}${close}`;
  };
  return format(value, '');
}

/** Returns a string as it is, and anything else as JSON. */
export function textOf(value: Value, indent?: number): string {
  return typeof value === 'string' ? value : formatValue(value, indent);
}

function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
