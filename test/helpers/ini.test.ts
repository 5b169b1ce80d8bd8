import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Ini } from '../../src/helpers/hup/ini.ts';

function read(...files) {
  const tolerate = vi.fn();
  const ini = new Ini(tolerate);
  for (const text of files) ini.add(text, 'hooks.conf');
  return { ini, tolerate };
}

test('hooks read back as they were written, in any layout', () => {
  const line = fc.string({ unit: fc.constantFrom(...'ab é=:;#%[]"$'.split('')) }).map((text) => `x${text}`.trim());
  const hook = fc.dictionary(
    fc.constantFrom('action', 'path', '__proto__'),
    fc.array(line, { minLength: 1, maxLength: 3 }),
  );
  const hooks = fc.uniqueArray(fc.tuple(fc.constantFrom('a.b', 'two words', '1', 'constructor'), hook), {
    selector: ([name]) => name,
  });
  const layout = fc.tuple(
    fc.constantFrom('\n', '\r\n', ' \n# note\n'),
    fc.constantFrom('=', ' = ', ': '),
    fc.constantFrom('', '  '),
  );
  fc.assert(
    fc.property(hooks, layout, (sections, [newline, equals, margin]) => {
      const lines = sections.flatMap(([name, keys]) => [
        `[${name}]`,
        ...Object.entries(keys).flatMap(([key, [first, ...more]]) => [
          key.toUpperCase() + equals + first,
          ...more.map((text) => `\t${text}`),
        ]),
        '',
      ]);
      const { ini, tolerate } = read(lines.map((text) => margin + text.replaceAll('%', '%%')).join(newline));
      expect(ini.sections).toEqual(sections.map(([name]) => name));
      for (const [name, keys] of sections) {
        for (const [key, value] of Object.entries(keys)) expect(ini.get(name, key)).toBe(value.join('\n'));
      }
      expect(tolerate).not.toHaveBeenCalled();
    }),
  );
});

test('files merge, DEFAULT is inherited, and keys refer to each other', () => {
  const { ini } = read('[b]\nx=1\ny=%(X)s%(z)s\n[a]', '[DEFAULT]\nz=3\n[b]\nx=2');
  expect([ini.sections, ini.get('b', 'y'), ini.get('a', 'z')]).toEqual([['b', 'a'], '23', '3']);
});

test('a bare % is kept, with a warning', () => {
  const { ini, tolerate } = read('[h]\naction=date +%s%(none)s');
  expect(ini.get('h', 'action')).toBe('date +%s%(none)s');
  expect(tolerate.mock.calls).toEqual([[expect.stringContaining('Write %%'), 'hup-bare-percent']]);
});

test.each([
  ['x=1', 'hooks.conf, line 1: a [section] must come first'],
  ['[h]\n[h]', 'line 2: section [h] appears twice'],
  ['[h]\nx=1\nX=2', 'line 3: x appears twice'],
  ['[h]\nx=1\nmore', 'line 3: expected key=value'],
  ['[h]\nx=%(x)s', 'refers to itself'],
  [`[h]\nx=${'%(y)s'.repeat(2000)}\ny=${'%(z)s'.repeat(2000)}\nz=z`, 'more than 1 MiB'],
])('a bad file is refused: %#', (text, message) => {
  expect(() => read(text).ini.get('h', 'x')).toThrow(message);
});
