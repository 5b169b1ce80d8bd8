import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveParameters } from '../../src/template/parameters.ts';
import { expandTransforms } from '../../src/template/transforms.ts';
import { bind, DEPLOYED, EMPTY_ACCOUNT, PSEUDO, parse, probing, TOPIC } from '../support/templates.ts';

const FILES = new Map([
  ['s3://demo/queue.yaml', 'Queue:\n  Type: AWS::SQS::Queue\n  Metadata: {Topic: !Ref Topic}'],
  ['s3://demo/list.json', '["a"]'],
  ['s3://demo/outputs.json', '{"Outputs": {"O": {"Value": "v"}}}'],
  ['s3://demo/nested.yaml', 'Fn::Transform: {Name: AWS::Include}'],
  ['s3://demo/broken.json', '{"a"'],
]);

function expand(sections, runMacro = () => Promise.reject(new Error('No macro'))) {
  const template = parse(sections);
  return expandTransforms(template, {
    parameters: resolveParameters(template, {}, EMPTY_ACCOUNT),
    pseudo: PSEUDO,
    runMacro,
    fetchInclude: async (location) => FILES.get(location) ?? Promise.reject(new Error('No such key')),
  });
}

async function evaluate(expression, sections, resolver = DEPLOYED) {
  return bind(await expand(probing(expression, sections))).resolveResource('Probe', resolver).metadata.Value;
}

test("a plain template has nothing to expand, and another transform of AWS's names the limit", async () => {
  expect(await expand({})).toBeUndefined();
  await expect(expand({ Transform: ['AWS::CodeDeployBlueGreen'] })).rejects.toThrow(
    'Transform AWS::CodeDeployBlueGreen is not supported by Stackyard.',
  );
});

test("a loop's key with no value is left out", async () => {
  const inner = { 'Fn::ForEach::Inner': ['B', ['x', 'y'], { '${A}${B}': TOPIC }] };
  const Resources = { 'Fn::ForEach::Outer': ['A', ['One'], { '${A}': null, ...inner }] };
  const { resources } = bind(await expand({ Transform: 'AWS::LanguageExtensions', Resources }));
  expect([...resources.keys()]).toEqual(['Onex', 'Oney']);
});

describe('macros', () => {
  const use = (Name, Parameters) => ({ 'Fn::Transform': { Name, Parameters } });

  test('run from the innermost out and then in the order of the Transform section, each on what is beside it', async () => {
    const calls = [];
    const Metadata = {
      beside: 1,
      inner: use('Inner', { Size: { Ref: 'Size' }, Id: { Ref: 'Topic' } }),
      ...use('Outer'),
    };
    const sections = {
      Transform: ['First', 'Second'],
      Parameters: { Size: { Type: 'CommaDelimitedList', Default: 's,m' } },
      Resources: { Topic: { ...TOPIC, Metadata } },
    };
    const processed = await expand(sections, async (call) => {
      calls.push(structuredClone(call));
      return call.name === 'Inner' ? 'expanded' : { ...call.fragment, Description: call.name };
    });
    expect(calls.map(({ name }) => name)).toEqual(['Inner', 'Outer', 'First', 'Second']);
    expect(calls[0]).toMatchObject({ params: { Size: ['s', 'm'], Id: { Ref: 'Topic' } } });
    expect(calls[1].fragment).toEqual({ beside: 1, inner: 'expanded' });
    expect(calls[2].templateParameterValues).toEqual({ Size: ['s', 'm'] });
    expect(calls[2].fragment).not.toHaveProperty('Transform');
    expect(JSON.parse(processed)).toMatchObject({
      Description: 'Second',
      Resources: { Topic: { Metadata: { Description: 'Outer' } } },
    });
  });

  test.each([
    ['text', 'is not a template'],
    [{ Resources: use('Other') }, 'has a transform'],
    [{ Description: 'x'.repeat(1_000_000) }, 'is too large'],
  ])('a result that is no template fails: %#', (fragment, reason) =>
    expect(expand({ Transform: 'Macro' }, async () => fragment)).rejects.toThrow(reason),
  );

  test('a parameter that one adds is our limit, if it is read', async () => {
    const Parameters = { Size: { Type: 'String', Default: 's' } };
    const adding = (Value) =>
      expand({ Transform: 'Macro' }, async ({ fragment }) => ({ ...fragment, Parameters, Outputs: { O: { Value } } }));
    await expect(adding({ Ref: 'Size' })).rejects.toThrow('Stackyard cannot give a value to the parameter Size');
    expect(JSON.parse(await adding('s')).Parameters).toEqual(Parameters);
  });

  test('a template that declares SAM and uses none of it needs no translator', async () => {
    const processed = await expand({ Transform: 'AWS::Serverless-2016-10-31', Resources: { Topic: TOPIC } });
    expect(JSON.parse(processed)).toEqual({ Resources: { Topic: TOPIC } });
  });
});

describe('AWS::Include', () => {
  const include = (Location) => ({ Name: 'AWS::Include', Parameters: { Location } });

  test('merges a file with the keys beside it, or takes the place of a value', async () => {
    const Resources = { Topic: TOPIC, 'Fn::Transform': include({ 'Fn::Sub': 's3://${AWS::StackName}/queue.yaml' }) };
    const bound = bind(await expand({ Transform: include('s3://demo/outputs.json'), Resources }));
    expect(bound.resources.get('Queue').dependsOn).toEqual(['Topic']);
    expect(bound.resolveOutputs(DEPLOYED)).toEqual([{ key: 'O', value: 'v' }]);
    expect(await evaluate({ 'Fn::Transform': include('s3://demo/list.json') })).toEqual(['a']);
  });

  test.each([
    ['./local.yaml', 'The location parameter is not a valid S3 uri.'],
    ['s3://demo/absent', 'No such key'],
    ['s3://demo/nested.yaml', 'Included content cannot use a transform.'],
    ['s3://demo/broken.json', "The specified S3 object's content should be valid Yaml/JSON"],
    ['s3://demo/list.json', 'The included content cannot be merged'],
  ])('fails for %s', async (location, reason) => {
    await expect(evaluate({ beside: 1, 'Fn::Transform': include(location) })).rejects.toThrow(
      `Transform AWS::Include failed with: ${reason}`,
    );
  });
});

describe('AWS::LanguageExtensions', () => {
  const SECTIONS = {
    Transform: 'AWS::LanguageExtensions',
    Parameters: {
      Names: { Type: 'CommaDelimitedList', Default: 'a.1,b.2' },
      Secret: { Type: 'String', Default: 'hunter"2', NoEcho: true },
    },
    Mappings: { Sizes: { large: { Count: 9 } } },
    Conditions: { Two: { 'Fn::Equals': [{ 'Fn::Length': { Ref: 'Names' } }, 2] } },
  };

  test('loops make conditions, resources and outputs', async () => {
    const processed = await expand(`
Transform: AWS::LanguageExtensions
Conditions:
  Fn::ForEach::Tests: [Tier, [Web, Db], {"Has\${Tier}": !Equals [!Ref Tier, Web]}]
Resources:
  Fn::ForEach::Tiers:
    - Tier
    - [Web, Db]
    - Fn::ForEach::Zones:
        - Zone
        - [a-1, b-2]
        - "\${Tier}&{Zone}":
            Type: AWS::SNS::Topic
            Condition: !Sub Has\${Tier}
            Properties: {TopicName: !Sub "\${AWS::StackName}-\${Zone}", DisplayName: !Ref Tier}
Outputs:
  Fn::ForEach::Arns:
    - Zone
    - [a1]
    - Arn\${Zone}: {Description: !Ref Zone, Value: !GetAtt [!Sub "Web\${Zone}", TopicArn]}
      Id\${Zone}: {Value: !Ref {Fn::Sub: "Web\${Zone}"}}
`);
    const bound = bind(processed);
    expect([...bound.resources.keys()]).toEqual(['Weba1', 'Webb2']);
    expect(bound.resolveResource('Webb2', DEPLOYED).properties).toEqual({ TopicName: 'demo-b-2', DisplayName: 'Web' });
    expect(bound.resolveOutputs(DEPLOYED)).toEqual([
      { key: 'Arna1', description: 'a1', value: 'Weba1/TopicArn' },
      { key: 'Ida1', value: 'id-Weba1' },
    ]);
  });

  test.each([
    [{ 'Fn::ForEach::L': ['N', { Ref: 'Names' }, { '&{N}': { Ref: 'N' } }] }, { a1: 'a.1', b2: 'b.2' }],
    [{ 'Fn::Length': [{ Ref: 'Topic' }, 'b', 'c'] }, '3'],
    [{ 'Fn::FindInMap': ['Sizes', 'large', 'Count', { DefaultValue: 1 }] }, '9'],
    [{ 'Fn::FindInMap': ['Sizes', 'small', 'Count', { DefaultValue: { Ref: 'AWS::NoValue' } }] }, undefined],
    [
      { 'Fn::ToJsonString': { n: { 'Fn::If': ['Two', 2, 0] }, l: { Ref: 'Names' }, gone: { Ref: 'AWS::NoValue' } } },
      '{"n":2,"l":["a.1","b.2"]}',
    ],
    [{ 'Fn::ToJsonString': [true, { Ref: 'Topic' }, { Ref: 'Secret' }] }, '[true,"id-Topic","hunter\\"2"]'],
  ])('%j', async (expression, value) => {
    expect(await evaluate(expression, SECTIONS)).toEqual(value);
  });

  test('a NoEcho value is not copied into the processed template', async () => {
    const { Resources } = JSON.parse(await expand(probing({ 'Fn::ToJsonString': [{ Ref: 'Secret' }] }, SECTIONS)));
    expect(JSON.stringify(Resources)).not.toContain('hunter');
  });

  test('Fn::ToJsonString escapes values that are known only after deployment', async () => {
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: fc.constantFrom('"', '\\', '\n', 'n', 'é') }), async (id) => {
        const text = await evaluate({ 'Fn::ToJsonString': { id: { Ref: 'Topic' } } }, SECTIONS, { ref: () => id });
        expect(JSON.parse(text)).toEqual({ id });
      }),
    );
  });

  const items = Array.from({ length: 200 }, (_, at) => `i${at}`);
  const loop = (name, body) => ({ [`Fn::ForEach::${name}`]: [name, items, body] });

  test.each([
    [{ 'Fn::ForEach::L': ['N', ['a']] }, 'Fn::ForEach layout is incorrect'],
    [{ 'Fn::ForEach::L': ['N', [{ Ref: 'Topic' }], {}] }, 'Could not find a collection'],
    [{ 'Fn::ForEach::L': ['N', [{ Ref: 'Secret' }], {}] }, 'Could not find a collection'],
    [{ 'Fn::ForEach::L': ['N', ['a', 'b'], { Same: 1 }] }, "Duplicate key 'Same'"],
    [{ 'Fn::Length': { 'Fn::GetAtt': 'Topic.TopicArn' } }, 'The Fn::Length value could not be resolved'],
    [loop('A', loop('B', loop('C', loop('D', {})))), 'The processed template is too large.'],
  ])('failure %#', async (expression, reason) => {
    await expect(evaluate(expression, SECTIONS)).rejects.toThrow(
      `Transform AWS::LanguageExtensions failed with: ${reason}`,
    );
  });
});
