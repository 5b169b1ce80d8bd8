import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { RULES } from '../../src/check/catalogue.ts';
import { bootstrapFindings, userDataPosition } from '../../src/check/for-diagnosis.ts';
import { findingsIn, found, INIT, indented, instance, SIGNAL } from './support.ts';

const topic = (properties, top = '') =>
  `${top}\nResources:\n  Topic:\n    Type: AWS::SNS::Topic\n    Properties: ${properties}\n`;

describe("a deployment's own validation", () => {
  test.each([
    ['Resources: {A: [}', 'error syntax'],
    [topic('{TopicNam: a}'), 'error unknown-property: TopicNam: a}'],
    [topic('{TopicName: !Ref Nope}'), 'error unresolved-reference'],
    [topic('{TopicName: !GetAtt Topic.TopicName}'), 'error circular-dependency'],
    [topic('{TopicName: !Ref L}', 'Parameters: {L: {Type: CommaDelimitedList}}'), 'error property-type'],
    [topic('{TopicName: "{{resolve:vault:a}}"}'), 'error dynamic-reference'],
    [topic('{TopicName: !FindInMap [M, a, c]}', 'Mappings: {M: {a: {b: x}}}'), 'error missing-mapping'],
    [topic('{}', 'Transform: Count'), 'warning not-checked'],
  ])('%s', (template, expected) => expect(found(template)).toEqual([expect.stringContaining(expected)]));

  test('uses the values that it is given, and assumes nothing of the others', () => {
    const top = indented(`
      Parameters: {Size: {Type: String, AllowedValues: [s, m, l]}, Image: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /a}}
      Rules: {NotMedium: {Assertions: [{Assert: !Not [!Equals [!Ref Size, m]]}]}}
      Mappings: {Names: {us-east-1: {s: small, m: medium}}}`);
    const template = topic('{TopicName: !FindInMap [Names, !Ref AWS::Region, !Ref Size]}', top);
    const rules = (parameters, region?) => findingsIn(template, { parameters, region }).map(({ rule }) => rule);
    expect(rules({})).toEqual([]);
    expect(rules({ Size: 'xl' })).toEqual(['parameter-constraint']);
    expect(rules({ Size: 'm' })).toEqual(['rule-assertion']);
    expect(rules({ Sise: 's' })).toEqual(['unknown-parameter']);
    expect(rules({ Size: 's' }, 'eu-west-1')).toEqual(['missing-mapping']);
  });

  test('a fault in a branch that need not be taken is a warning that says when', () => {
    const top = 'Parameters: {Env: {Type: String, Default: dev}}\nConditions: {IsProd: !Equals [!Ref Env, prod]}';
    const template = topic('{TopicName: !If [IsProd, [a], b]}', top);
    expect(findingsIn(template)).toMatchObject([
      { severity: 'warning', at: '[a], b]}', message: expect.stringMatching(/when IsProd is true\.$/) },
    ]);
    expect(findingsIn(template, { parameters: { Env: 'prod' } })).toMatchObject([{ severity: 'error' }]);
    expect(findingsIn(template, { parameters: { Env: 'dev' } })).toEqual([]);
  });

  test('loops are expanded', () => {
    const template = indented(`
      Transform: AWS::LanguageExtensions
      Resources:
        Fn::ForEach::Topics: [Name, [A, B], {'Topic\${Name}': {Type: AWS::SNS::Topic, Properties: {Nme: x}}}]`);
    expect(findingsIn(template)).toMatchObject([{ severity: 'error', rule: 'unknown-property' }]);
  });
});

describe('nested templates', () => {
  const parent = (parameters, more = '') =>
    `Parameters: {List: {Type: CommaDelimitedList}}\nResources:\n  Child:\n    Type: AWS::CloudFormation::Stack\n    Properties: {TemplateURL: sub/child.yaml, Parameters: ${parameters}}\n${more}`;
  const child = instance({
    top: 'Parameters: {Set: {Type: String}}',
    init: 'config: {}',
    script: ['#!/bin/bash', `${INIT} -c \${Set}`, SIGNAL],
  });
  const files = { '/t/sub/child.yaml': child };

  test.each([
    ['{Set: default}', '', []],
    ['{Set: !Join [",", !Ref List]}', '', []],
    ['{Set: !Ref List}', '', ['main.yaml property-type']],
    ['{Sett: default}', '', ['main.yaml missing-parameter', 'main.yaml unknown-parameter']],
    ['{Set: default}', 'Outputs: {A: {Value: !GetAtt Child.Outputs.Url}}', ['main.yaml missing-attribute']],
    ['{Set: other}', '', ['sub/child.yaml helper-config-set']],
  ])('given %s %s', (parameters, more, expected) => {
    const findings = findingsIn(parent(parameters, more), { files });
    expect(findings.map(({ file, rule }) => `${file.slice(3)} ${rule}`)).toEqual(expected);
    expect(findings.filter(({ severity }) => severity !== 'error')).toEqual([]);
  });

  test('that are missing, or nest themselves', () => {
    expect(findingsIn(parent('{}'))).toMatchObject([{ rule: 'nested-template' }]);
    expect(findingsIn(parent('{}').replace('sub/child', 'main'))).toMatchObject([
      { message: expect.stringContaining('nesting itself') },
    ]);
  });
});

describe('silencing', () => {
  const script = (...lines) => instance({ init: 'config: {}', script: ['#!/bin/bash -e', INIT, ...lines] });
  const ignore = (rule) => `Stackyard: {Ignore: [${rule}]}`;

  test.each([
    (rule) => `Metadata: {${ignore(rule)}}\n${script(SIGNAL)}`,
    (rule) => script(SIGNAL).replace('    Metadata:', `    Metadata:\n      ${ignore(rule)}`),
    (rule) => script(`${SIGNAL} # stackyard-ignore ${rule}`),
    (rule) => script(`# stackyard-ignore no-signal, ${rule}`, SIGNAL),
  ])('%#', (silenced) => {
    expect(found(silenced('skipped-signal'))).toEqual([]);
    expect(found(silenced('lost-state'))).toHaveLength(1);
  });
});

describe('a line of user data', () => {
  const inputs = { parameters: { Extra: 'one\ntwo' }, region: 'us-east-1' };
  const yaml = (userData) =>
    `Parameters: {Extra: {Type: String}}\nResources:\n  Web:\n    Type: AWS::EC2::Instance\n    Properties:\n      UserData:\n${indented(userData, 8)}\n`;
  const json = (value) =>
    JSON.stringify(
      {
        Parameters: { Extra: { Type: 'String' } },
        Resources: { Web: { Type: 'AWS::EC2::Instance', Properties: { UserData: { 'Fn::Base64': value } } } },
      },
      null,
      2,
    );

  test.each([
    yaml('Fn::Base64: |\n  #!/bin/sh\n\n  é\n    here'),
    yaml('Fn::Base64: !Sub |\n  #!/bin/sh\n  ${Extra} ${!x}\n  here'),
    yaml('Fn::Base64: !Sub\n- >\n  #!/bin/sh\n\n  ${X}\n  folded\n\n  here\n- X: !Ref Extra'),
    yaml('Fn::Base64: !Join ["\\n", ["#!/bin/sh", !Ref Extra, \'here\']]'),
    json({ 'Fn::Join': ['', ['#!/bin/sh\n', { Ref: 'Extra' }, '\n', 'here\n']] }),
    json({ 'Fn::Sub': '#!/bin/sh\n"${Extra}"\n\there' }),
  ])('is found in %s', (template) => {
    for (const text of [template, `\uFEFF${template.replaceAll('\n', '\r\n')}`]) {
      const { line, column } = userDataPosition(text, 'Web', 4, inputs);
      expect(template.split('\n')[line - 1].slice(column - 1)).toMatch(/^here/);
    }
    expect(userDataPosition(template, 'Web', 40, inputs)).toBeUndefined();
  });
});

test("a resource's findings leave out those of the others", () => {
  const more = 'Other: {Type: AWS::EC2::Instance, CreationPolicy: {ResourceSignal: {}}}';
  const template = instance({ more, init: 'config: {packagees: {}}' });
  const rulesOf = (logicalId) =>
    bootstrapFindings(template, logicalId, { parameters: {}, region: 'us-east-1' }).map(({ rule }) => rule);
  expect([rulesOf('Web'), rulesOf('Other')]).toEqual([['init-key'], ['no-signal']]);
});

describe('the list of rules', () => {
  const sources = ['src/check', 'src/template']
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((name) => name.endsWith('.ts') && name !== 'catalogue.ts')
        .map((name) => readFileSync(`${folder}/${name}`, 'utf8')),
    )
    .join();

  test('has all that the code can report offline, and no other', () => {
    const reported = [
      ...sources.matchAll(/(?:\bfail\(|problems\.add\(|this\.refuse\(|\bwarning\(|rule: )\s*'([a-z-]+)'/g),
    ].map(([, rule]) => rule);
    const needAnAccountOrMacro = [
      'missing-export',
      'parameter-value-missing',
      'ssm-parameter',
      'unsupported-transform',
    ];
    expect([...new Set(reported)].filter((rule) => !RULES.has(rule)).sort()).toEqual(needAnAccountOrMacro);
    expect([...RULES.keys()].filter((rule) => !sources.includes(`'${rule}'`))).toEqual([]);
  });
});
