import { printParseErrorCode, visit } from 'jsonc-parser';
import { type Mapping, Numeral, type Value } from './value.ts';

const MAX_DEPTH = 200;

/**
 * Parses strict JSON, and keeps key order and digits. Errors give a position and never quote the text, which may be
 * secret.
 */
export function parseValue(text: string): Value {
  const top: Value[] = [];
  const open: (Value[] | Mapping)[] = [];
  let key = '';
  const add = (value: Value): void => {
    const parent = open.at(-1) ?? top;
    if (parent instanceof Map) parent.set(key, value);
    else parent.push(value);
  };
  const enter = (container: Value[] | Mapping): void => {
    add(container);
    if (open.push(container) > MAX_DEPTH) throw new SyntaxError(`nested more than ${MAX_DEPTH} levels deep`);
  };
  const leave = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: () => enter(new Map()),
      onArrayBegin: () => enter([]),
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty: (name) => void (key = name),
      onLiteralValue: (value: string | number | boolean | null, offset, length) =>
        add(typeof value === 'number' ? new Numeral(text.slice(offset, offset + length)) : value),
      onError: (code, _offset, _length, line, column) => {
        const problem = printParseErrorCode(code).replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
        throw new SyntaxError(`${problem}: line ${line + 1} column ${column + 1}`);
      },
    },
    { disallowComments: true },
  );
  return top[0] ?? null;
}
