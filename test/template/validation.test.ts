import { expect, test } from 'vitest';
import { requiredCapabilities } from '../../src/template/capabilities.ts';
import { parse, probing, problemOf, problemsOf, TOPIC } from '../support/templates.ts';

const FORMAT = 'Template format error: ';
const ERROR = 'Template error: ';
const TRUE = { 'Fn::Equals': ['a', 'a'] };
const many = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`N${at}`, value]));
const resource = (extra) => ({ Resources: { A: { ...TOPIC, ...extra } } });

test.each([
  ['file://template.yaml', `${FORMAT}unsupported structure.`],
  ['', `${FORMAT}unsupported structure.`],
  [{ Resources: {} }, `${FORMAT}At least one Resources member must be defined.`],
  [{ Resources: { A: 'text' } }, `${FORMAT}Any Resources member must be an object.`],
  [{ Resources: { A: {} } }, `${FORMAT}[/Resources/A] Every Resources object must contain a Type member.`],
  [{ Resources: { 'my-topic': TOPIC } }, `${FORMAT}Resource name my-topic is non alphanumeric.`],
  [{ Resources: many(501, TOPIC) }, `${FORMAT}Number of resources, 501, is greater than maximum allowed, 500`],
  [resource({ Invalid: 1 }), "Invalid template resource property 'Invalid'"],
  [resource({ Type: 'AWS::SNS::Topik' }), `${FORMAT}Unrecognized resource types: [AWS::SNS::Topik]`],
  [resource({ Condition: 'Nope' }), `${FORMAT}Condition Nope is not defined.`],
  [resource({ DependsOn: [{ Ref: 'B' }] }), `${FORMAT}Every DependsOn value must be a string.`],
  [resource({ DependsOn: 'A' }), 'Circular dependency between resources: [A]'],
  [{ Output: {} }, 'Invalid template property or properties [Output]'],
  [
    { AWSTemplateFormatVersion: '2024-01-01' },
    `${FORMAT}2024-01-01 is not a supported value for AWSTemplateFormatVersion.`,
  ],
  [{ Description: 'é'.repeat(513) }, `${FORMAT}'Description' length is greater than 1024.`],
  [{ Parameters: { P: {} } }, `${FORMAT}Every Parameters object must contain a Type member.`],
  [{ Parameters: { P: { Type: 'Boolean' } } }, `${FORMAT}Unrecognized parameter type: Boolean`],
  [{ Parameters: { P: { Type: 'String', Default: ['a'] } } }, `${FORMAT}Every Default member must be a string.`],
  [
    { Parameters: { P: { Type: 'String', MinValue: 1 } } },
    `${ERROR}Parameter 'P' MinValue must be on a parameter of type Number`,
  ],
  [
    { Parameters: { P: { Type: 'String', AllowedPattern: '[a' } } },
    `${FORMAT}Parameter 'P' AllowedPattern must be a valid regular expression.`,
  ],
  [{ Parameters: many(201, { Type: 'String' }) }, `${FORMAT}Parameter count 201 is greater than max allowed 200`],
  [
    { Parameters: { Topic: { Type: 'String' } } },
    `${ERROR}all resources and parameters must have unique names. Common name(s):[Topic]`,
  ],
  [{ Mappings: { M: { A: 'text' } } }, `${FORMAT}Every Mappings member A must be a map`],
  [
    { Mappings: { M: { A: { B: { Ref: 'Topic' } } } } },
    `${FORMAT}Every Mappings attribute must be a String or a List.`,
  ],
  [
    { Mappings: { M: { A: { 'x86-64': 'a' } } } },
    `${FORMAT}Mappings attribute name 'x86-64' must contain only alphanumeric characters.`,
  ],
  [
    { Mappings: { M: { a_b: { A: 'a' } } } },
    `${FORMAT}Mappings element name 'a_b' must be non-empty and can contain only alphanumerics, '-' or '.'`,
  ],
  [
    { Conditions: { C: true } },
    `${FORMAT}Conditions can only be boolean operations on parameters and other conditions`,
  ],
  [
    { Conditions: { C: { 'Fn::Equals': ['a'] } } },
    `${ERROR}every Fn::Equals object requires a list of 2 string parameters.`,
  ],
  [
    { Conditions: { C: { 'Fn::And': [TRUE] } } },
    `${ERROR}every Fn::And object requires a list of at least 2 and at most 10 boolean parameters.`,
  ],
  [{ Conditions: { C: { 'Fn::Not': [{ Condition: 'C' }] } } }, `${ERROR}Found circular condition dependency: [C]`],
  [
    { Conditions: { C: { 'Fn::Equals': [{ Ref: 'Topic' }, 'a'] } } },
    `${FORMAT}Unresolved dependencies [Topic]. Cannot reference resources in the Conditions block of the template`,
  ],
  [{ Outputs: { O: {} } }, `${FORMAT}Every Outputs member must contain a Value object`],
  [{ Outputs: { O: { Value: null } } }, "[/Outputs/O/Value] 'null' values are not allowed in templates"],
  [
    { Outputs: { O: { Value: { Ref: 'X' } } } },
    'Unresolved resource dependencies [X] in the Outputs block of the template',
  ],
  [
    { Outputs: { O: { Value: 'a', Export: { Name: { Ref: 'Topic' } } } } },
    `${FORMAT}Output O is malformed.  The Name field of Export must not depend on any resources, imported values, or Fn::GetAZs.`,
  ],
  [
    probing([{ Ref: 'X' }, { Ref: 'constructor' }]),
    `${FORMAT}Unresolved resource dependencies [X, constructor] in the Resources block of the template`,
  ],
  [probing({ 'Fn::GetAtt': 'X.Arn' }), `${ERROR}instance of Fn::GetAtt references undefined resource X`],
  [
    probing({ 'Fn::GetAtt': 'Topic' }),
    `${ERROR}every Fn::GetAtt object requires two non-empty parameters, the resource name and the resource attribute`,
  ],
  [
    probing({ 'Fn::Select': [1, ['a']] }),
    `${ERROR}Fn::Select requires a list argument with two elements: an integer index and a list`,
  ],
  [probing({ 'Fn::Sub': '${X.Arn}' }), `${ERROR}instance of Fn::Sub references invalid resource attribute X.Arn`],
  [probing({ 'Fn::If': ['Nope', 1, 2] }), `${ERROR}unresolved condition dependency Nope in Fn::If`],
  [
    probing({ 'Fn::If': [TRUE, 1, 2] }),
    `${ERROR}Fn::If requires a list argument with the first element being a condition`,
  ],
  [
    probing({ 'Fn::Select': [0, 'text'] }),
    `${ERROR}Fn::Select requires a list argument with two elements: an integer index and a list`,
  ],
  [
    probing({ 'Fn::ImportValue': { Ref: 'Topic' } }),
    `${ERROR}the attribute in Fn::ImportValue must not depend on any resources, imported values, or Fn::GetAZs`,
  ],
])('refusal %#', (template, awsMessage) => {
  expect(problemOf(() => parse(template)).awsMessage).toBe(awsMessage);
});

test.each([
  [probing({ Ref: 'topic' }), 'Did you mean Topic?'],
  [probing({ Ref: 'AWS::Regoin' }), 'Did you mean AWS::Region?'],
  [probing({ 'Fn::Sub': ['alone'] }), 'with at least one name'],
  [probing({ 'Fn::Sub': ['alone', {}] }), 'with at least one name'],
  [probing({ 'Fn::Sub': 'echo ${HOME}' }), 'write ${!HOME}'],
  [probing({ 'Fn::Sub': 'echo ${1:-none}' }), 'write ${!1:-none}'],
  [probing({ 'Fn::Length': [] }), 'needs "Transform: AWS::LanguageExtensions"'],
  [probing({ 'Fn::Contains': [[], 'a'] }), 'only in the Rules section'],
  [probing({ 'Fn::FindInMap': ['M', { Ref: 'Topic' }, 'A'] }), 'a key reads a resource'],
  [resource({ Type: 'AWS::EC2::Vpc' }), 'Did you mean AWS::EC2::VPC?'],
  [resource({ Propertes: {} }), 'Did you mean Properties?'],
  [{ Rules: { R: { Assertions: [{ Assert: 'yes' }] } } }, 'Assert must be a test'],
])('explanation %#', (template, cure) => {
  expect(problemOf(() => parse(template)).explanation).toContain(cure);
});

test('problems are collected with their paths, up to a limit', () => {
  const template = probing([{ Ref: 'X' }], { Outputs: { O: { Value: { Ref: 'Y' } } } });
  expect(problemsOf(() => parse(template)).map(({ path }) => path)).toEqual([
    ['Resources', 'Probe', 'Metadata', 'Value', 0, 'Ref'],
    ['Outputs', 'O', 'Value', 'Ref'],
  ]);
  expect(problemsOf(() => parse(probing(Array(5000).fill({ Ref: 'X' }))))).toHaveLength(50);
});

test('a cycle is reported with all that wait for it, and explained without them', () => {
  const Resources = {
    C: { ...TOPIC, DependsOn: 'A' },
    A: { ...TOPIC, DependsOn: 'B' },
    B: { ...TOPIC, Metadata: { a: { Ref: 'A' } } },
    D: TOPIC,
  };
  const problem = problemOf(() => parse({ Resources }));
  expect(problem.awsMessage).toBe('Circular dependency between resources: [C, A, B]');
  expect(problem.explanation).toContain(': A -> B -> A.');
});

test('custom types and the Condition of a policy are well formed', () => {
  const template = parse(resource({ Type: 'Custom::Thing', Properties: { Statement: [{ Condition: 'anything' }] } }));
  expect([...template.resourceTypes]).toEqual([['A', 'Custom::Thing']]);
});

test('with a transform, what it may define is left unchecked', () => {
  const template = parse({
    Transform: 'AWS::Serverless-2016-10-31',
    Globals: {},
    ...resource({ Type: 'AWS::Serverless::Function', DependsOn: 'Role' }),
  });
  expect(template.transforms).toEqual(['AWS::Serverless-2016-10-31']);
});

test.each([
  [{}, [], []],
  [resource({ Type: 'AWS::IAM::Role' }), ['CAPABILITY_IAM'], ['AWS::IAM::Role']],
  [resource({ Type: 'AWS::IAM::Policy', Properties: { PolicyName: 'p' } }), ['CAPABILITY_IAM'], ['AWS::IAM::Policy']],
  [resource({ Type: 'AWS::IAM::User', Properties: { UserName: 'u' } }), ['CAPABILITY_NAMED_IAM'], ['AWS::IAM::User']],
  [probing({ 'Fn::Transform': { Name: 'AWS::Include' } }), ['CAPABILITY_AUTO_EXPAND'], []],
])('capabilities %#', (template, capabilities, types) => {
  expect(requiredCapabilities(parse(template))).toEqual({ capabilities, types });
});
