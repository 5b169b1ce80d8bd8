import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TemplateError } from '../../src/template/diagnostic.ts';
import { FUNCTION_NAMES } from '../../src/template/functions/shapes.ts';
import { UNKNOWN } from '../../src/template/model.ts';
import { bind, DEPLOYED, probing, problemOf, problemsOf, TOPIC } from '../support/templates.ts';

const SECTIONS = {
  Parameters: {
    Size: { Type: 'Number', Default: 3 },
    Zones: { Type: 'CommaDelimitedList', Default: 'a, b' },
    Secret: { Type: 'String', Default: 'hunter2', NoEcho: true },
  },
  Mappings: { Images: { 'eu-west-2': { Id: 'ami-1', Ports: [80, 443] } } },
  Conditions: {
    Small: { 'Fn::Not': [{ Condition: 'Big' }] },
    Big: { 'Fn::Equals': [{ Ref: 'Size' }, 3] },
    Either: { 'Fn::Or': [{ Condition: 'Small' }, { Condition: 'Big' }] },
    Both: { 'Fn::And': [{ Condition: 'Small' }, { Condition: 'Big' }] },
    Chosen: { 'Fn::If': ['Big', { Condition: 'Either' }, { Condition: 'Both' }] },
  },
};
const NO_VALUE = { Ref: 'AWS::NoValue' };
const ARN = { 'Fn::GetAtt': ['Topic', 'TopicArn'] };

function evaluate(expression, resolver = DEPLOYED) {
  return bind(probing(expression, SECTIONS)).resolveResource('Probe', resolver).metadata.Value;
}

describe('functions', () => {
  test.each([
    [
      [1, true, NO_VALUE, { gone: NO_VALUE }],
      ['1', 'true', {}],
    ],
    [{ Ref: 'Zones' }, ['a', 'b']],
    [{ Ref: 'AWS::NotificationARNs' }, ['arn:topic']],
    [{ 'Fn::GetAtt': 'Topic.TopicArn' }, 'Topic/TopicArn'],
    [{ 'Fn::Base64': 'é' }, 'w6k='],
    [{ 'Fn::Join': ['-', [1, NO_VALUE, { Ref: 'Topic' }]] }, '1-id-Topic'],
    [{ 'Fn::Split': ['|', 'a|| b'] }, ['a', '', ' b']],
    [{ 'Fn::Select': ['1', { 'Fn::GetAZs': '' }] }, 'eu-west-2b'],
    [{ 'Fn::FindInMap': ['Images', { Ref: 'AWS::Region' }, 'Ports'] }, ['80', '443']],
    [{ 'Fn::ImportValue': { 'Fn::Sub': '${AWS::StackName}' } }, 'imported-demo'],
    [
      { 'Fn::Sub': '${AWS::Partition}:${ Size }:${Topic.TopicName} ${!HOME} $x ${' },
      'aws:3:Topic/TopicName ${HOME} $x ${',
    ],
    [{ 'Fn::Sub': ['${Size}${constructor}', { Size: '${Zones}', constructor: '$&' }] }, '${Zones}$&'],
    [{ 'Fn::Cidr': ['10.0.0.9/16', 2, 8] }, ['10.0.0.0/24', '10.0.1.0/24']],
    [{ 'Fn::Cidr': ['2001:db8:0:a00::/56', 2, 64] }, ['2001:db8:0:a00:0:0:0:0/64', '2001:db8:0:a01:0:0:0:0/64']],
    [
      ['Small', 'Big', 'Either', 'Both', 'Chosen'].map((name) => ({ 'Fn::If': [name, name, NO_VALUE] })),
      ['Big', 'Either', 'Chosen'],
    ],
    [{ 'Fn::If': ['Big', 'taken', { 'Fn::FindInMap': ['Images', 'absent', 'Id'] }] }, 'taken'],
  ])('%j', (expression, value) => {
    expect(evaluate(expression)).toEqual(value);
  });

  test.each([
    { 'Fn::Base64': { 'Fn::Sub': 'a ${Topic}' } },
    { 'Fn::Join': ['', ARN] },
    { 'Fn::Select': [7, { 'Fn::Split': [':', ARN] }] },
    { 'Fn::Cidr': [ARN, 1, 8] },
  ])('%j of an unknown value is unknown', (expression) => {
    expect(evaluate(expression, { ref: () => UNKNOWN, attribute: () => UNKNOWN })).toBe(UNKNOWN);
  });

  test.each([
    [{ 'Fn::FindInMap': ['Images', 'mars-1', 'Id'] }, 'Unable to get mapping for Images::mars-1::Id'],
    [{ 'Fn::FindInMap': ['Images', 'eu-west-2', 'toString'] }, 'Unable to get mapping for Images::eu-west-2::toString'],
    [{ 'Fn::FindInMap': ['Imgs', 'a', 'b'] }, "Mapping named 'Imgs' is not present"],
    [{ 'Fn::Select': [2, { Ref: 'Zones' }] }, 'Fn::Select  cannot select nonexistent value at index 2'],
    [{ 'Fn::Join': ['', [{ Ref: 'Zones' }]] }, 'every Fn::Join object requires two parameters'],
    [{ 'Fn::Sub': '${Zones}' }, 'variable Zones in Fn::Sub expression does not resolve to a string'],
    [{ 'Fn::Cidr': ['10.0.0.0/24', 9, 5] }, 'Fn::Cidr cannot fit'],
    [{ 'Fn::Cidr': ['10.0.0.300/24', 1, 5] }, 'Fn::Cidr ipBlock'],
  ])('%j is refused at the call', (expression, message) => {
    expect(problemOf(() => bind(probing(expression, SECTIONS))).awsMessage).toContain(`Template error: ${message}`);
  });

  test.each([
    [
      { 'Fn::Select': [3, { 'Fn::GetAZs': '' }] },
      'Template error: Fn::Select  cannot select nonexistent value at index 3',
    ],
    [
      { 'Fn::Select': [0, { 'Fn::GetAZs': 'us-west-2' }] },
      'Template error: Fn::Select  cannot select nonexistent value at index 0',
    ],
    [{ 'Fn::ImportValue': 'vpc' }, 'No export named vpc found'],
    [{ 'Fn::GetAtt': 'Child.Outputs.Url' }, "Output 'Url' not found in stack 'id-Child'"],
  ])('%j fails only with its resource', (expression, message) => {
    const bound = bind(probing(expression, { Resources: { Child: { Type: 'AWS::CloudFormation::Stack' } } }));
    const resolver = { ...DEPLOYED, attribute: () => undefined, importValue: () => undefined };
    expect(problemOf(() => bound.resolveResource('Probe', resolver)).awsMessage).toBe(message);
  });

  test('a test is no value for an output', () => {
    const Outputs = { Same: { Value: { 'Fn::Equals': ['a', 'b'] } } };
    expect(problemOf(() => bind({ Outputs })).awsMessage).toContain('must evaluate to a String');
  });

  test('a value that doubles at each level is refused', () => {
    let expression = 'text';
    for (let level = 0; level < 25; level++) expression = { 'Fn::Sub': ['${a}${a}${a}${a}', { a: expression }] };
    expect(problemsOf(() => evaluate(expression)).map(({ rule }) => rule)).toEqual(['too-large']);
  });

  test('joining undoes splitting', () => {
    fc.assert(
      fc.property(fc.string(), fc.string({ minLength: 1, maxLength: 2 }), (text, delimiter) => {
        expect(evaluate({ 'Fn::Join': [delimiter, { 'Fn::Split': [delimiter, text] }] })).toBe(text);
      }),
    );
  });

  test('any expression gives a value or a diagnostic, which never holds a NoEcho value', () => {
    const word = fc.constantFrom(
      '',
      0,
      1,
      'Topic',
      'Zones',
      'Big',
      'Images',
      'Id',
      '${Secret}',
      '__proto__',
      '10.0.0.0/8',
      { Ref: 'Secret' },
      NO_VALUE,
    );
    const { expression } = fc.letrec((tie) => ({
      expression: fc.oneof({ maxDepth: 3 }, word, tie('call'), tie('call'), tie('list')),
      list: fc.array(tie('expression'), { minLength: 1, maxLength: 3 }),
      call: fc
        .tuple(fc.constantFrom(...FUNCTION_NAMES), fc.oneof(tie('list'), word))
        .map(([name, argument]) => ({ [name]: argument })),
    }));
    fc.assert(
      fc.property(expression, (value) => {
        try {
          evaluate(value, { ...DEPLOYED, importValue: () => undefined });
        } catch (error) {
          if (!(error instanceof TemplateError)) throw error;
          expect(JSON.stringify(error.diagnostics)).not.toContain('hunter2');
        }
      }),
      { numRuns: 2000 },
    );
  });

  test('a NoEcho key is masked', () => {
    const problem = problemOf(() => evaluate({ 'Fn::FindInMap': ['Images', { 'Fn::Sub': 'x${Secret}' }, 'Id'] }));
    expect(problem.awsMessage).toBe('Template error: Unable to get mapping for Images::****::Id');
  });
});

describe('resources', () => {
  const absent = { ...SECTIONS, Resources: { Absent: { ...TOPIC, Condition: 'Small' } } };

  test('only the branches that are taken make dependencies and references', () => {
    const expression = [{ 'Fn::If': ['Big', ARN, { Ref: 'Absent' }] }, { 'Fn::Sub': '${Size}${Size}${AWS::Region}' }];
    const bound = bind(probing(expression, absent));
    expect([...bound.resources.values()].map(({ logicalId, dependsOn }) => [logicalId, dependsOn])).toEqual([
      ['Topic', []],
      ['Probe', ['Topic']],
    ]);
    expect(bound.referencesOf(expression)).toEqual([
      { kind: 'attribute', name: 'Topic', attribute: 'TopicArn' },
      { kind: 'parameter', name: 'Size' },
    ]);
  });

  test('a resource whose condition is false cannot be read', () => {
    const problem = problemOf(() => bind(probing({ Ref: 'Absent' }, absent)));
    expect(problem.awsMessage).toBe(
      'Template format error: Unresolved resource dependencies [Absent] in the Resources block of the template',
    );
    expect(problem.explanation).toContain('its condition Small is false');
  });

  test('a cycle counts only in a branch that is taken', () => {
    const template = probing({ 'Fn::If': ['Small', { Ref: 'Probe' }, ''] }, SECTIONS);
    expect(bind(template).resources.size).toBe(2);
    expect(problemOf(() => bind(template, { Size: '1' })).awsMessage).toBe(
      'Circular dependency between resources: [Probe]',
    );
  });

  test('policies are evaluated and checked', () => {
    const withPolicy = (DeletionPolicy) => bind({ ...SECTIONS, Resources: { A: { ...TOPIC, DeletionPolicy } } });
    expect(withPolicy({ 'Fn::If': ['Big', 'Retain', 'Delete'] }).resources.get('A').deletionPolicy).toBe('Retain');
    expect(problemOf(() => withPolicy('retain')).explanation).toContain('Did you mean Retain?');
    expect(problemOf(() => withPolicy('Snapshot')).awsMessage).toContain('does not support deletion policy Snapshot');
  });

  test('a long chain of conditions is settled', () => {
    const chain = Array.from({ length: 10_000 }, (_, at) => [`C${at}`, { 'Fn::Not': [{ Condition: `C${at + 1}` }] }]);
    const Conditions = { ...Object.fromEntries(chain), C10000: { 'Fn::Equals': [1, 1] } };
    expect(bind({ Conditions, Resources: { A: { ...TOPIC, Condition: 'C0' } } }).resources.has('A')).toBe(true);
  });
});

describe('outputs', () => {
  const exported = (Name) => ({ Value: 'v', Export: { Name } });

  test('are resolved where their conditions hold', () => {
    const Outputs = {
      A: { Value: ARN, Description: 'd', Export: { Name: { 'Fn::Sub': '${AWS::StackName}:a' } } },
      B: { Value: 1, Condition: 'Small' },
    };
    expect(bind({ ...SECTIONS, Outputs }).resolveOutputs(DEPLOYED)).toEqual([
      { key: 'A', value: 'Topic/TopicArn', description: 'd', exportName: 'demo:a' },
    ]);
  });

  test.each([
    [{ A: { Value: { Ref: 'Zones' } } }, 'must evaluate to a String'],
    [{ A: exported('a_b') }, 'consist only of alphanumeric characters, colons, or hyphens'],
    [{ A: exported('same'), B: exported('same') }, 'duplicate Export names: [same]'],
  ])('%j is refused', (Outputs, message) => {
    expect(problemOf(() => bind({ ...SECTIONS, Outputs })).awsMessage).toContain(message);
  });
});
