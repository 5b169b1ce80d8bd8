import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatValue } from '../../src/init/format-value.ts';
import { parseValue } from '../../src/init/parse-value.ts';
import { decodeBase64, isEmpty, isSameValue, isTruthy, valueAt, valueOf } from '../../src/init/value.ts';

test('any JSON survives parsing and formatting, as ASCII', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom(undefined, 4), (json, indent) => {
      const text = JSON.stringify(json);
      const formatted = formatValue(parseValue(text), indent);
      expect(JSON.stringify(JSON.parse(formatted))).toBe(text);
      expect(formatted).toMatch(/^[\n -~]*$/);
      expect(isSameValue(parseValue(text), valueOf(json))).toBe(true);
    }),
  );
});

test('key order, digits and awkward names are kept', () => {
  const text = '{"b": 1.10, "2": 12345678901234567890, "__proto__": {"constructor": []}}';
  expect(formatValue(parseValue(text))).toBe(text);
  expect(valueAt(parseValue(text), '__proto__.constructor')).toEqual([]);
  expect(valueAt(parseValue(text), 'constructor')).toBeUndefined();
});

test.each([
  ['', 'Value expected: line 1 column 1'],
  ['{"a": 1} // note', 'Invalid comment token'],
  ['{"a": "two\nlines"}', 'Unexpected end of string'],
  ['['.repeat(100_000), 'nested more than 200 levels'],
])('bad JSON is refused: %#', (text, message) => {
  expect(() => parseValue(text)).toThrow(message);
});

test('flags and emptiness follow Python', () => {
  expect([true, 1, 'YES ', 'y', '1', 'on', 2, 'false', null].filter((json) => isTruthy(valueOf(json)))).toEqual([
    true,
    1,
    'YES ',
    'y',
    '1',
  ]);
  expect([null, '', 0, false, [], {}, '0', ' ', ['']].filter((json) => !isEmpty(valueOf(json)))).toEqual([
    '0',
    ' ',
    [''],
  ]);
});

test('base64 needs its padding, and may be wrapped', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      const text = Buffer.from(bytes).toString('base64');
      expect(decodeBase64(text.replace(/.{7}/g, '$&\r\n'))).toEqual(Buffer.from(bytes));
      if (text.endsWith('=')) expect(decodeBase64(text.slice(0, -1))).toBeUndefined();
    }),
  );
});
