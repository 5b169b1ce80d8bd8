import { Type } from 'js-yaml';
import { numberFrom } from './syntax.ts';

function scalarType(name: string, pattern: RegExp, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => pattern.test(text ?? ''),
    construct,
  });
}

function integer(text: string): number | string {
  const digits = text.replace(/^[-+]|_/g, '').replace(/^0(?=\d)/, '0o');
  const magnitude = digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return numberFrom(String(text.startsWith('-') ? -magnitude : magnitude));
}

/** A float is read as a double and printed as Java prints one: `1.10` is `1.1`, `08` is `8.0`, `1e7` is `1.0E7`. */
function float(text: string): number | string {
  const value = Number(text.replaceAll('_', ''));
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7);
  const printed = isPlain ? String(value) : value.toExponential().replace(/e\+?/, 'E');
  return Number.isFinite(value) ? numberFrom(printed.replace(/^-?\d+(?=E|$)/, '$&.0')) : printed;
}

/** The types of unquoted scalars, which are those of YAML 1.1 without timestamps. */
export const SCALAR_TYPES = [
  scalarType('null', /^(~|null|Null|NULL|)$/, () => null),
  scalarType('bool', /^(true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/, (text) =>
    /^(true|yes|on)$/i.test(text),
  ),
  scalarType(
    'int',
    /^(?=.{1,200}$)[-+]?(0|0b[01][01_]*|0x[\da-fA-F][\da-fA-F_]*|0[0-7_]+|[1-9][\d_]*(:[0-5]?\d)*)$/,
    integer,
  ),
  scalarType('float', /^[-+]?(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)([eE][-+]?\d+)?$/, float),
];
