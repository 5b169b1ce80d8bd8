import { expect, test } from 'vitest';
import { Placeholders } from '../../src/operations/console/placeholders.ts';

const mask = (text) => text.replace(/open sesame|otter/g, '****');

test.each([
  'nothing secret',
  'otter',
  'a: otter\nb: open sesame\nc: otter\n',
  'open sesame open sesame otterotter',
  '# ******** banner ****\nkey: **otter**\n****',
])('%j is shown without its secrets, and comes back whole, also to a later server', (text) => {
  const shown = new Placeholders(mask, 'key').hide(text);
  expect(shown).not.toMatch(/open|sesame|otter/);
  const later = new Placeholders(mask, 'key');
  later.hide(text);
  expect(later.restore(`# edited\n${shown}`)).toBe(`# edited\n${text}`);
});

test("a text's own asterisks stay, and a placeholder of another form is not taken for a secret", () => {
  const placeholders = new Placeholders(mask, 'key');
  expect(placeholders.hide('# *****\nuser: otter')).toMatch(/^# \*{5}\nuser: «secret \w{6}»$/);
  const foreign = new Placeholders(mask, 'key').hide('open sesame');
  expect(placeholders.restore(foreign)).toBe(foreign);
});
