import { expect, test } from 'vitest';
import { Excerpt } from '../../src/compute/docker/excerpt.ts';
import { endOf, startOf } from '../../src/lib/mask.ts';
import { Redactor } from '../../src/store/redactor.ts';
import { Store } from '../../src/store/store.ts';

const SECRET = 'PÄSS WÖRD€1';
const redactor = new Redactor(new Store(':memory:'));
redactor.remember('stack', SECRET);
const mask = redactor.maskerFor('stack');

test('wherever a text is cut, no part of a secret is left', () => {
  const text = `a ${SECRET} b ${SECRET}${SECRET} c ${SECRET} d`;
  for (let length = 4; length <= Buffer.byteLength(text); length++) {
    const excerpt = [...Buffer.from(text)].reduce((kept, byte) => kept.add(Buffer.of(byte)), new Excerpt(length));
    for (const cut of [endOf(text, length), startOf(text, length), String(excerpt).replace(/\n.*\n/, '')])
      expect(mask(cut), cut).toMatch(/^[a-d *[…\]]*$/);
  }
});

test('the secrets in a value are found, also in base64', () => {
  expect(redactor.secretsIn('stack', `a ${SECRET}`)).toEqual([SECRET]);
  expect(redactor.secretsIn('stack', Buffer.from(`a ${SECRET}`).toString('base64'))).toEqual([SECRET]);
  expect(redactor.secretsIn('stack', 'a')).toEqual([]);
});

test('what is beside a cut and no part of a secret stays', () => {
  expect(mask(endOf('one two three', 9))).toBe('[…]two three');
});
