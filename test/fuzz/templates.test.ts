import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { RULES } from '../../src/check/catalogue.ts';
import { checkTemplate, merged } from '../../src/check/check.ts';
import { planCreation } from '../../src/check/plan/creation.ts';
import { emptyAccount } from '../../src/operations/assume/account.ts';
import { assumptionsFor } from '../../src/operations/assume/assumptions.ts';
import { assumedRegion } from '../../src/operations/assume/region.ts';
import { TemplateError } from '../../src/template/diagnostic.ts';
import { subParts } from '../../src/template/functions/call.ts';
import { compileJavaPattern } from '../../src/template/java-pattern.ts';
import { readDocument } from '../../src/template/read/document.ts';
import { withoutSecretDefaults } from '../../src/template/secret-defaults.ts';
import { sourceMapOf } from '../../src/template/source-map.ts';
import { fuzz, INHERITED, ODD_TEXTS, unlessRefused } from './fuzz.ts';

const EXAMPLES = ['web-server', 'rolling-update', 'shared-bootstrap', 'puppet/template', 'shared-child/root'].map(
  (name) => readFileSync(new URL(`../../examples/${name}.yaml`, import.meta.url), 'utf8'),
);
const LANGUAGE = {
  Parameters: {
    Text: { Type: 'String', Default: 'a', AllowedPattern: '[a-zA-Z]+', NoEcho: true },
    List: { Type: 'CommaDelimitedList', Default: 'a,b' },
    Count: { Type: 'Number', MinValue: 1, AllowedValues: [1, 2] },
  },
  Rules: { Rule: { Assertions: [{ Assert: { 'Fn::Contains': [{ Ref: 'List' }, 'a'] } }] } },
  Mappings: { Map: { a: { b: ['c'] } } },
  Conditions: { Yes: { 'Fn::Equals': [{ Ref: 'Count' }, 1] }, No: { 'Fn::Not': [{ Condition: 'Yes' }] } },
  Resources: {
    Topic: { Type: 'AWS::SNS::Topic', Condition: 'Yes', Properties: { DisplayName: '{{resolve:ssm:name:1}}' } },
    Queue: { Type: 'AWS::SQS::Queue', DeletionPolicy: 'Retain', Metadata: { a: { 'Fn::Sub': '${Text}' } } },
  },
  Outputs: { Out: { Value: { Ref: 'Queue' }, Export: { Name: 'out' } } },
};
const DOCUMENTS = [LANGUAGE, LANGUAGE, { ...LANGUAGE, Transform: 'AWS::LanguageExtensions' }];
const NAMES = [
  'Text',
  'List',
  'Count',
  'Topic',
  'Queue.Arn',
  'Map',
  'Yes',
  'a',
  'b',
  'AWS::NoValue',
  'AWS::Region',
  0,
  1,
  '10.0.0.0/8',
];
const FUNCTIONS =
  'Join Split Sub Select If FindInMap GetAtt GetAZs Cidr Base64 ImportValue Equals And Not Length ToJsonString Transform ForEach::L'.split(
    ' ',
  );
const SYNTAX = [
  ...'{}[],:-#&*!|>"\'?\t\n'.split(''),
  '!Ref ',
  '!Sub ',
  '!!binary ',
  '<<: ',
  '---\n',
  '\uFEFF',
  '${',
  '  ',
  '\\u',
  '08',
  '1:30',
  '0x',
];

function expression(dice, depth = 0) {
  const inner = () => expression(dice, depth + 1);
  const leaf = () => dice.pick(dice.oneIn(4) ? ODD_TEXTS : NAMES);
  if (depth > 2 || (depth > 0 && dice.oneIn(2))) return leaf();
  const call = (argument) => ({ [`Fn::${dice.pick(FUNCTIONS)}`]: argument });
  return dice.pick([
    () => ({ Ref: leaf() }),
    () => ({ 'Fn::Sub': `\${${leaf()}}{{resolve:${dice.pick(['ssm', 'secretsmanager'])}:${leaf()}}}` }),
    () => call(inner()),
    () => call([inner(), inner()]),
    () => call([leaf(), inner(), inner()]),
    () => ({ [leaf()]: inner() }),
    () => dice.some(3, inner),
  ])();
}

function mutant(dice) {
  const document = dice.oneIn(3) ? readDocument(dice.pick(EXAMPLES)) : dice.pick(DOCUMENTS);
  return dice.oneIn(2) ? dice.mutate(document) : dice.mutate(document, () => expression(dice));
}

/** What `check` finds, each finding with a rule of the catalogue and a place in the text. */
function findingsOf(text) {
  const findings = merged(checkTemplate('/t', { '/t': text }, { parameters: {} }));
  const lines = text.split(/\r\n?|\n/);
  for (const { rule, line, column } of findings) {
    expect([...RULES.keys()]).toContain(rule);
    expect(column - 1).toBeLessThanOrEqual(lines[line - 1].length);
  }
  return findings;
}

const asYaml = (document) =>
  stringify(document, {
    version: '1.1',
    aliasDuplicateObjects: false,
    defaultStringType: 'QUOTE_DOUBLE',
    doubleQuotedAsJSON: true,
  });
const verdict = (text) =>
  [...new Set(findingsOf(text).map(({ severity, rule }) => `${severity} ${rule}`))].sort((a, b) => a.localeCompare(b));

fuzz('a template gets the same verdict as JSON and as YAML, and can be planned', 150, (dice, note) => {
  const document = mutant(dice);
  const text = note(JSON.stringify(document));
  if (!text.startsWith('{')) return;
  expect(verdict(asYaml(document))).toEqual(verdict(text));
  const { errors } = planCreation({
    name: 's',
    region: 'us-east-1',
    file: '/t',
    texts: { '/t': text },
    parameters: {},
  });
  expect(errors.every(({ severity }) => severity === 'error')).toBe(true);
});

// Every deployment that fails asks for these, so a fault in them would hide its cause.
fuzz('the assumptions of any template can be worked out, and are the same each time', 150, (dice, note) => {
  const document = mutant(dice);
  const text = note(
    JSON.stringify(dice.oneIn(4) ? { ...document, Transform: 'AWS::Serverless-2016-10-31' } : document),
  );
  const subject = {
    file: '/t',
    texts: { '/t': text },
    stackName: 's',
    region: 'us-east-1',
    parameters: {},
    boot: false,
  };
  const assume = () => [assumptionsFor(subject, emptyAccount()), assumedRegion(text, {})];
  expect(assume()).toEqual(assume());
});

fuzz('garbled text gives the same findings when it is saved on Windows', 100, (dice, note) => {
  const whole = dice.pick([...EXAMPLES, asYaml(LANGUAGE), JSON.stringify(LANGUAGE, null, 2)]);
  const text = note(dice.garble(whole, SYNTAX).replace(/^\uFEFF+/, ''));
  expect(findingsOf(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(findingsOf(text));
  expect(withoutSecretDefaults(text).split('\n')).toHaveLength(text.split('\n').length);
});

fuzz('a name that every object inherits is as good as any other', 100, (dice, note) => {
  const name = dice.pick(['Text', 'List', 'Rule', 'Map', 'Yes', 'Topic', 'Queue', 'Out']);
  const text = JSON.stringify(dice.mutate(dice.pick(DOCUMENTS), () => dice.pick([name, { Ref: name }])));
  const inherited = dice.pick(
    INHERITED.filter((each) => /^\w+$/.test(each) && !each.startsWith('_') && !text.includes(each)),
  );
  const renamed = (to) => text.replace(new RegExp(`(?<![:\\w])${name}\\b`, 'g'), to);
  expect(verdict(note(renamed(inherited)))).toEqual(verdict(renamed('ordinary')));
});

fuzz('a path leads to where its key is written, in any layout', 200, (dice, note) => {
  const document = dice.mutate(LANGUAGE, () => ({ needle: expression(dice) }));
  const layouts = [
    JSON.stringify(document, null, dice.below(3)),
    stringify(document, { lineWidth: 20, indentSeq: dice.oneIn(2) }),
  ];
  const text = note(dice.pick(layouts));
  const pathIn = (value) => {
    if (typeof value !== 'object' || value === null) return undefined;
    return Object.entries(value)
      .map(([key, member]) => (key === 'needle' ? [key] : pathIn(member) && [key, ...pathIn(member)]))
      .find(Boolean);
  };
  const path = pathIn(unlessRefused(TemplateError, () => readDocument(text)));
  if (!path) return;
  const { line, column } = sourceMapOf(text).positionOf({ path });
  expect(text.split('\n')[line - 1].slice(column - 1)).toMatch(/^"?needle/);
});

fuzz('the parts of an Fn::Sub make up its text', 300, (dice, note) => {
  const text = note(dice.some(8, () => dice.pick(['$', '{', '}', '${', '${a}', '!', '.', 'é'])).join(''));
  const rebuilt = subParts(text).map((part) =>
    typeof part === 'string' ? part.replace(/\$\{$/, '${!') : `\${${part.variable}}`,
  );
  expect([text, `${text}!`]).toContain(rebuilt.join(''));
});

fuzz('a Java pattern compiles, or is a syntax error', 500, (dice, note) => {
  const tokens = [
    ...'()[]{}^$|*+?-&\\.,a1'.split(''),
    '(?i)',
    '(?<n>',
    '\\p{L}',
    '\\P{Alpha}',
    '\\Q',
    '\\E',
    '\\x{1F642}',
    '\\0',
    '\\07',
    '\\k<n>',
    '&&',
    '{1,2}',
    '🙂',
  ];
  const pattern = note(dice.some(8, () => dice.pick(tokens)).join(''));
  expect(unlessRefused(SyntaxError, () => compileJavaPattern(pattern).test('a1')) ?? false).toBeTypeOf('boolean');
});
