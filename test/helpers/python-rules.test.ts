import { expect, test } from 'vitest';
import { render } from '../../src/helpers/apply/mustache.ts';
import { compareVersions } from '../../src/helpers/apply/packages/rpm.ts';
import { valueOf } from '../../src/init/value.ts';

test('versions are ordered by runs of digits and letters, then by release', () => {
  const ordered = ['1.a', '1.b', '1.2', '1.2-1', '1.2-10', '1.2.0', '1.10', '2'];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
  expect(compareVersions('1.02', '1_2')).toBe(0);
});

test.each([
  ['{{a.b}}|{{missing}}|{{constructor}}|{{a.toString}}', { a: { b: 'x/=' } }, 'x/=|||'],
  ['{{#list}}{{.}},{{/list}}', { list: ['a', 1] }, 'a,1,'],
  ['{{yes}} {{{no}}} {{{list}}}', { yes: true, no: false, list: ['a', { b: null }] }, "True False ['a', {'b': None}]"],
  [
    '{{#text}}text{{/text}}{{#flag}}flag{{/flag}}{{#empty}}empty{{/empty}}',
    { text: 'false', flag: false, empty: {} },
    'text',
  ],
  ['{{a}}', {}, ''],
  ['{{a}} {{{a}}} {{b.c}}{{#a}}shown{{/a}}', { a: null, b: { c: null } }, 'None None None'],
  ['{{a}} and {{ alone', { a: 'x' }, 'x and {{ alone'],
  ['lost {{#no}}kept {{a}}', { a: 'x', no: false }, 'kept x'],
  ['a\n  {{#l}}\r\n{{.}}\n  {{/l}}\n{{! note }}\nb', { l: [1, 2] }, 'a\n1\n2\nb'],
  ['{{=<% %>=}}{{a}} <% a %> <%{a}%> <%&a%>', { a: '<' }, '{{a}} &lt; < <'],
  ['{{hasOwnProperty}}{{list.toString}}{{list.length}}{{a}}', { list: [1], a: 'a' }, 'a'],
])('Mustache renders %s as Python does', (template, context, expected) => {
  expect(render(template, valueOf(context))).toBe(expected);
});

test('a Mustache section that is not closed is warned of, and a stray end is refused', () => {
  const warnings = [];
  render('lost {{#open}}', valueOf({}), (message) => warnings.push(message));
  expect(warnings).toEqual([expect.stringContaining('section open is not closed')]);
  expect(() => render('{{#a}}{{/b}}', valueOf({}))).toThrow('Section end tag mismatch: b != a');
});

test.each(['', 'x'.repeat(100_000)])('Mustache sections that multiply without end are refused %#', (body) => {
  const template = `${'{{#list}}'.repeat(30)}${body}${'{{/list}}'.repeat(30)}`;
  expect(() => render(template, valueOf({ list: [1, 2, 3] }))).toThrow('expands to more than 64 MiB');
});
