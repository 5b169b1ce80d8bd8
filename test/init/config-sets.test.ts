import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expandConfigSet, readInit } from '../../src/init/init.ts';
import { INIT_KEY, InitError } from '../../src/init/model.ts';
import { valueOf } from '../../src/init/value.ts';

const read = (init) => readInit(valueOf({ [INIT_KEY]: init }));
const expand = (init, name = 'default') => expandConfigSet(read(init), name).map((config) => config.name);
const chain = (length, link) =>
  Object.fromEntries(Array.from({ length }, (_, n) => [`s${n + 1}`, link({ ConfigSet: `s${n}` })]));

test('without configSets, only `config` runs, and other configs get a warning', () => {
  expect(expand({ other: {} })).toEqual(['config']);
  expect(read({ other: {} }).warnings).toMatchObject([{ lenient: false, path: [INIT_KEY, 'other'] }]);
  expect(() => expand({ config: {} }, 'config')).toThrow('Error: no ConfigSet named config exists');
});

test('expansion is depth-first substitution, and fails exactly when there is a cycle', () => {
  const names = ['p', 'q', 'r', 'constructor'];
  const { member } = fc.letrec((tie) => ({
    member: fc.oneof(
      { maxDepth: 2 },
      { weight: 4, arbitrary: fc.constantFrom('a', 'b') },
      fc.record({ ConfigSet: fc.constantFrom(...names) }),
      { weight: 3, arbitrary: fc.array(tie('member'), { maxLength: 3 }) },
    ),
  }));
  fc.assert(
    fc.property(fc.record(Object.fromEntries(names.map((name) => [name, member]))), (configSets) => {
      const substitute = (item, depth) => {
        if (depth > names.length) return ['cycle'];
        if (Array.isArray(item)) return item.flatMap((inner) => substitute(inner, depth));
        return typeof item === 'string' ? [item] : substitute(configSets[item.ConfigSet], depth + 1);
      };
      const expected = names.map((name) => substitute(configSets[name], 1));
      const actual = () => names.map((name) => expand({ configSets, a: {}, b: {} }, name));
      if (expected.flat().includes('cycle')) expect(actual).toThrow('circular dependency');
      else expect(actual()).toEqual(expected);
    }),
    { numRuns: 300 },
  );
});

test.each([
  [{ x: 'a' }, 'Error: no ConfigSet named default exists'],
  [{ default: 'a', unused: ['toString'] }, 'No configuration found with name: toString'],
  [{ default: { ConfigSet: 'x' } }, 'Configuration set x was referenced but not defined'],
  [{ default: 'a', p: { ConfigSet: 'q' }, q: { ConfigSet: 'p' } }, /Culprits: p, q$/],
  [{}, 'circular dependency'],
  [
    { s0: 'a', ...chain(60, (previous) => [previous, previous]), default: { ConfigSet: 's60' } },
    'more than 10000 configs',
  ],
])('bad configSets are refused: %#', (configSets, message) => {
  expect(() => expand({ configSets, a: {} })).toThrow(message);
});

test('long chains and vast empty sets expand', () => {
  expect(expand({ configSets: { s0: 'a', ...chain(20_000, (previous) => previous) }, a: {} }, 's20000')).toEqual(['a']);
  expect(expand({ configSets: { s0: [], ...chain(60, (previous) => [previous, previous]) } }, 's60')).toEqual([]);
});

test('no metadata raises anything but an InitError', () => {
  const key = fc.constantFrom(
    ...'config configSets default ConfigSet packages yum users groups sources files /f content mode context'.split(' '),
    ...'encoding commands command env test services systemd uid source runas'.split(' '),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof({ maxDepth: 5 }, fc.jsonValue({ maxDepth: 0 }), key, fc.array(tie('json'), { maxLength: 2 }), {
      weight: 6,
      arbitrary: fc.dictionary(key, tie('json'), { maxKeys: 6 }),
    }),
  }));
  fc.assert(
    fc.property(json, (value) => {
      for (const init of [value, { config: value }]) {
        try {
          expand(init);
        } catch (error) {
          expect(error).toBeInstanceOf(InitError);
        }
      }
    }),
  );
});
