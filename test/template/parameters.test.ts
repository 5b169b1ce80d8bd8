import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileJavaPattern } from '../../src/template/java-pattern.ts';
import { missingParameterValues, resolveParameters } from '../../src/template/parameters.ts';
import { checkRules } from '../../src/template/rules.ts';
import { PSEUDO, parse, problemOf, problemsOf } from '../support/templates.ts';

const STORED = new Map([
  ['/image', { type: 'String', value: 'ami-1' }],
  ['/list', { type: 'StringList', value: 'a, b' }],
  ['/secret', { type: 'SecureString', value: 'hunter2' }],
]);
const SUBNETS = new Map([
  ['subnet-1', 'vpc-1'],
  ['subnet-2', 'vpc-2'],
]);
const ACCOUNT = {
  ssmParameter: (name) => STORED.get(name),
  exists: (_, value) => SUBNETS.has(value),
  describe: (_, value, attribute) => (attribute === 'VpcId' ? SUBNETS.get(value) : undefined),
  all: () => [...SUBNETS.keys()],
};
const FROM_SSM = { Type: 'AWS::SSM::Parameter::Value<String>' };

const declaring = (declaration) => parse({ Parameters: { P: { Type: 'String', ...declaration } } });
const resolve = (declaration, value) => resolveParameters(declaring(declaration), { P: value }, ACCOUNT).P;

test('given values win over defaults, even when empty', () => {
  const template = parse({
    Parameters: { constructor: { Type: 'Number', Default: 1 }, B: { Type: 'String', Default: 'b', NoEcho: 'True' } },
  });
  expect(resolveParameters(template, { B: '' }, ACCOUNT)).toEqual({
    constructor: { value: '1', noEcho: false },
    B: { value: '', noEcho: true },
  });
});

test('names must match the template', () => {
  const template = parse({ Parameters: { KeyName: { Type: 'String' }, B: { Type: 'String' } } });
  const problems = problemsOf(() => resolveParameters(template, { Keyname: 'k' }, ACCOUNT));
  expect(problems[0]).toMatchObject({
    awsMessage: 'Parameters: [Keyname] do not exist in the template',
    explanation: expect.stringContaining('Did you mean KeyName?'),
  });
  expect(problems[1].awsMessage).toBe('Parameters: [KeyName, B] must have values');
  expect(problemOf(() => resolveParameters(parse({}), { A: 'a' }, ACCOUNT)).awsMessage).toBe(
    'Parameter values specified for a template which does not require them.',
  );
});

test.each([
  [{ Type: 'Number' }, '-1.5', '0x10', "Parameter 'P' must be a number."],
  [{ Type: 'List<Number>' }, '1, 2', '1,,2', "Parameter 'P' must be a number."],
  [{ Type: 'Number', MinValue: '2' }, '2', '1.5', "Parameter 'P' must be a number not less than 2"],
  [{ Type: 'Number', MaxValue: 2 }, '2', '3000', "Parameter 'P' must be a number not greater than 2"],
  [{ MinLength: 9 }, 'long text', 'tiny', "Parameter 'P' must contain at least 9 characters"],
  [{ MaxLength: 2 }, 'ab', 'xyz', "Parameter 'P' must contain at most 2 characters"],
  [{ AllowedValues: [true, false] }, 'true', 'True', "Parameter 'P' must be one of AllowedValues"],
  [
    { Type: 'CommaDelimitedList', AllowedValues: ['a', 'b'] },
    'b, a',
    'a,xyz',
    "Parameter 'P' must be one of AllowedValues",
  ],
  [{ AllowedPattern: 'a|b' }, 'b', 'abab', "Parameter 'P' must match pattern a|b"],
  [
    { AllowedPattern: '\\d+', ConstraintDescription: 'digits' },
    '1',
    'xyz',
    'Parameter P failed to satisfy constraint: digits',
  ],
  [{ ...FROM_SSM, AllowedPattern: '/i.*' }, '/image', 'ami-1', "Parameter 'P' must match pattern /i.*"],
  [FROM_SSM, '/image', '/none', 'Unable to fetch parameters [/none] from parameter store for this account.'],
  [
    FROM_SSM,
    '/image',
    '/secret',
    'Parameters [/secret] referenced by template have types not supported by CloudFormation.',
  ],
  [FROM_SSM, '/image', '/list', 'Types for SSM parameters [/list] defined in CFN template and SSM are incompatible'],
  [
    {},
    '{{resolve:ssm:/a:1}}',
    '{{resolve:ssm:/a}}',
    'Template error: parameter P should not contain ssm versionless resolver',
  ],
])('%j takes %j but not %j', (declaration, good, bad, awsMessage) => {
  expect(resolve(declaration, good).value).toBe(good);
  expect(problemOf(() => resolve(declaration, bad)).awsMessage).toBe(awsMessage);
  expect(JSON.stringify(problemOf(() => resolve({ ...declaration, NoEcho: true }, bad)))).not.toContain(bad);
});

test('values kept in SSM are read, and lists are trimmed', () => {
  expect(resolve(FROM_SSM, '/image')).toMatchObject({ value: '/image', resolvedValue: 'ami-1' });
  expect(resolve({ Type: 'AWS::SSM::Parameter::Value<List<String>>' }, '/list').resolvedValue).toBe('a,b');
});

test.each([
  ['List<AWS::EC2::Subnet::Id>', 'subnet-1, subnet-2', undefined],
  ['List<AWS::EC2::Subnet::Id>', 'subnet-1, subnet-9', 'subnet-9'],
  ['AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', '/image', 'ami-1'],
  ['AWS::SSM::Parameter::Name', '/image', undefined],
  ['AWS::SSM::Parameter::Name', '/none', '/none'],
])('%s of %j is accepted, and then lacks %s', (Type, value, missing) => {
  const problems = missingParameterValues(declaring({ Type }), { P: resolve({ Type }, value) }, ACCOUNT);
  expect(problems.map(({ awsMessage }) => awsMessage)).toEqual(
    missing ? [`Parameter validation failed: parameter value ${missing} for parameter name P does not exist`] : [],
  );
});

describe('patterns', () => {
  test.each([
    ['[a-zA-Z0-9-_.]+', 'a-_.', 'a/'],
    ['[\\w-.]+\\@\\/', 'a-.@/', 'a,@/'],
    ['\\p{Alpha}\\P{Digit}\\p{L}', 'a-é', 'é-é'],
    ['[a-z&&[^aeiou]]+', 'xyz', 'xaz'],
    ['(?:[^a]\\S)+', 'cbcb', 'cbab'],
    ['(?i)abc', 'ABC', 'ABD'],
    ['\\A\\Q1.+\\E\\z', '1.+', '1..'],
    ['a++(?>b){2}+', 'aabb', 'aab'],
    ['^(?=.*\\d)[]\\d(){}|&]*}$', '](1&}', '](&}'],
    ['^[\\x20-\\x7E]*$', 'plain', 'plain\n'],
  ])('%s matches %j but not %j', (pattern, good, bad) => {
    expect([good, bad].map((text) => compileJavaPattern(pattern).test(text))).toEqual([true, false]);
  });

  test('agree with JavaScript on the syntax that both share', () => {
    const atom = fc.constantFrom(
      'a',
      '\\.',
      '.',
      '\\d',
      '\\W',
      '\\S',
      '[a-c]',
      '[^a]',
      '[^-.]',
      '(a|1)',
      '(?:[^b]\\D)',
    );
    const piece = fc.tuple(atom, fc.constantFrom('', '*', '+?', '{1,2}')).map((parts) => parts.join(''));
    const text = fc.string({ unit: fc.constantFrom('a', 'b', '1', '.', ' '), maxLength: 4 });
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 3 }), text, (pieces, value) => {
        const pattern = pieces.join('');
        expect(compileJavaPattern(pattern).test(value)).toBe(new RegExp(`^(?:${pattern})$`).test(value));
      }),
      { numRuns: 2000 },
    );
  });

  test('one that would never finish is stopped', () => {
    expect(problemOf(() => resolve({ AllowedPattern: '(a+)+' }, `${'a'.repeat(100)}!`)).rule).toBe('slow-pattern');
  });
});

describe('rules', () => {
  function check(rule, value) {
    const template = parse({ Parameters: { P: { Type: 'List<AWS::EC2::Subnet::Id>' } }, Rules: { R: rule } });
    checkRules(template, resolveParameters(template, { P: value }, ACCOUNT), PSEUDO, ACCOUNT);
  }

  test.each([
    [{ 'Fn::Contains': [{ Ref: 'P' }, 'subnet-1'] }, 'subnet-2,subnet-1', 'subnet-2'],
    [{ 'Fn::EachMemberEquals': [{ 'Fn::ValueOf': ['P', 'VpcId'] }, 'vpc-1'] }, 'subnet-1', 'subnet-1,subnet-2'],
    [{ 'Fn::EachMemberIn': [{ Ref: 'P' }, { 'Fn::RefAll': 'AWS::EC2::Subnet::Id' }] }, 'subnet-2', 'subnet-9'],
    [
      { 'Fn::Not': [{ 'Fn::EachMemberIn': [{ Ref: 'P' }, { 'Fn::ValueOfAll': ['AWS::EC2::Subnet::Id', 'VpcId'] }] }] },
      'vpc-3',
      'vpc-2',
    ],
  ])('%j holds for %s but not for %s', (Assert, good, bad) => {
    const rule = { Assertions: [{ Assert, AssertDescription: 'Choose again' }] };
    check(rule, good);
    check({ ...rule, RuleCondition: { 'Fn::Equals': [{ Ref: 'AWS::Region' }, 'us-east-1'] } }, bad);
    expect(problemOf(() => check(rule, bad))).toMatchObject({
      awsMessage: 'Parameter validation failed: assertion error: Choose again',
      path: ['Rules', 'R', 'Assertions', 0, 'Assert'],
    });
  });
});
