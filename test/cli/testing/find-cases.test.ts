import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findCases } from '../../../src/cli/testing/find-cases.ts';
import { guessesOf } from '../../../src/cli/testing/steps.ts';

/** With `committed`, it plans `--from` a commit of those files. */
async function plan(files, { paths = [''], regions = ['us-east-1'], committed } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-plan-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (texts) => {
    for (const [name, text] of Object.entries(texts)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
  };
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: folder });
  if (committed) {
    write(committed);
    git('init', '-q', '-b', 'main');
    git('add', '.');
    git('commit', '-qm', 'First');
    git('rm', '-qr', '.');
  }
  write(files);
  if (committed) git('add', '.');
  const cases = await findCases(
    paths.map((path) => join(folder, path)),
    { regions, from: committed && 'main' },
  );
  return Object.fromEntries(cases.map((each) => [basename(each.title), each]));
}

/** The names of imports and exports are given as the text of an `Fn::Sub`. */
function template({ imports = [], exports = [], Parameters, more }) {
  const Tags = imports.map((name, index) => ({ Key: `k${index}`, Value: { 'Fn::ImportValue': { 'Fn::Sub': name } } }));
  const outputs = exports.map((name, index) => [`O${index}`, { Value: 'x', Export: { Name: { 'Fn::Sub': name } } }]);
  const Resources = { Queue: { Type: 'AWS::SQS::Queue', Properties: { Tags } }, ...more };
  return JSON.stringify({
    Parameters,
    Mappings: { Sizes: { small: { Name: 'Small' } } },
    Resources,
    Outputs: exports.length > 0 ? Object.fromEntries(outputs) : undefined,
  });
}

const needsOf = ({ steps }) =>
  steps
    .slice(0, -1)
    .map(({ request: { file, name, parameters } }) =>
      [basename(file), name, ...Object.entries(parameters).map((pair) => pair.join('='))].join(' '),
    );
const text = (Default) => ({ Type: 'String', Default });
const nesting = (TemplateURL) => ({ Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL } } });

test('a folder gives its templates, broken ones too, but not their parts or other files', async () => {
  const cases = await plan({
    'app.json': template({ more: nesting('parts/child.json') }),
    'parts/child.json': template({ more: nesting('checked.json') }),
    'parts/checked.json': template({}),
    'parts/checked.test.yaml': '{}',
    'windows.yml': '\uFEFFResources:\r\n  Queue: [',
    'indented.YAML': '# A queue\n  Resources:\n    Queue: {Type: AWS::SQS::Queue}',
    'misspelt.yaml': 'Resorces:\r\n\r\n  Queue:\r\n    Type: AWS::SQS::Queue\r\n',
    'serverless.yml': 'resources:\n  Resources:\n    Queue:\n      Type: AWS::SQS::Queue',
    'compose.yaml': 'services: {}',
    'node_modules/other.json': template({}),
    '.cache/other.json': template({}),
  });
  expect(Object.keys(cases)).toEqual(['app.json', 'indented.YAML', 'misspelt.yaml', 'checked.json', 'windows.yml']);
  await expect(plan({ 'compose.yaml': 'services: {}' })).rejects.toThrow('There is no template in');
  await expect(plan({ 'a.json': template({}), 'b.test.yaml': '{}' })).rejects.toThrow('has no template beside it');
});

test('exporters come first, each once, also for what a nested template imports', async () => {
  const files = {
    'app.json': template({ imports: ['database-Host'], more: nesting('child.json') }),
    'child.json': template({ imports: ['core-VpcId', 'Zone'] }),
    'database.json': template({ imports: ['core-VpcId'], exports: ['${AWS::StackName}-Host'] }),
    'cache.json': template({ exports: ['${AWS::StackName}-Host', '${AWS::StackName}'] }),
    'network.json': template({ exports: ['${AWS::StackName}-VpcId'], Parameters: { Cidr: text() } }),
    'network.test.yaml': 'parameters: {Cidr: 10.0.0.0/16}',
  };
  const needs = ['network.json core Cidr=10.0.0.0/16', 'database.json database'];
  expect(needsOf((await plan(files))['app.json'])).toEqual(needs);
  expect(needsOf((await plan(files, { paths: ['app.json', 'network.json'] }))['app.json'])).toEqual([]);
  const cases = await plan({
    ...files,
    'app.test.yaml':
      'cases: {none: {needs: []}, given: {given: {exports: {database-Host: h, core-VpcId: v}}}, written: {needs: [database.json]}}',
  });
  expect(['none', 'given', 'written'].map((name) => needsOf(cases[`app.json (${name})`]))).toEqual([[], [], needs]);
});

test("an exporter's parameters are set to give the names that are imported", async () => {
  const cases = await plan({
    'app.json': template({ imports: ['${Project}-${Env}-Vpc'], Parameters: { Project: text('shop'), Env: text() } }),
    'app.test.yaml': 'parameters: {Env: eu-prod}',
    'fixed.json': template({ imports: ['blog-test-Vpc'] }),
    'network.json': template({
      exports: ['${Project}-${Env}-Vpc'],
      Parameters: { Project: text('a'), Env: text('dev') },
    }),
  });
  expect(needsOf(cases['app.json'])).toEqual(['network.json network Project=shop Env=eu-prod']);
  expect(needsOf(cases['fixed.json'])).toEqual(['network.json network Project=blog Env=test']);
  expect(guessesOf(cases['fixed.json'].steps[0])).toEqual([
    expect.stringContaining('Project of network is blog'),
    expect.stringContaining('Env of network is test'),
  ]);
});

test("a parameter that names an exporter's stack, and has no value, gets one", async () => {
  const { 'app.json': app } = await plan({
    'app.json': template({
      imports: ['${Parent}-Vpc', '${Parent}-Subnets'],
      Parameters: { Parent: text(), Size: text() },
      more: {
        Topic: {
          Type: 'AWS::SNS::Topic',
          Properties: { DisplayName: { 'Fn::FindInMap': ['Sizes', { Ref: 'Size' }, 'Name'] } },
        },
      },
    }),
    'bare.json': template({ exports: ['${AWS::StackName}-Vpc'] }),
    'full.json': template({ exports: ['${AWS::StackName}-Vpc', '${AWS::StackName}-Subnets'] }),
  });
  expect(needsOf(app)).toEqual(['full.json full']);
  expect(app.steps.at(-1).request.parameters).toEqual({ Parent: 'full' });
  expect(guessesOf(app.steps.at(-1))).toEqual([expect.stringContaining('Parent is full')]);
});

test('templates that import from each other end the search, and needs that cannot be met are refused', async () => {
  const files = {
    'a.json': template({ imports: ['B'], exports: ['A'] }),
    'b.json': template({ imports: ['A'], exports: ['B'] }),
  };
  expect(needsOf((await plan(files))['a.json'])).toEqual(['b.json b']);
  await expect(plan({ ...files, 'a.test.yaml': 'needs: [b.json]', 'b.test.yaml': 'needs: [a.json]' })).rejects.toThrow(
    /need each other: \S*b.json, then \S*a.json, then \S*b.json/,
  );
  await expect(
    plan({ ...files, 'a.test.yaml': 'needs: [b.json, {template: b.json, parameters: {X: 1}}]' }),
  ).rejects.toThrow('A stack named b is already needed, with other parameters');
});

test('a matrix gives a case for each combination, whose name holds no secret, and which is plain data', async () => {
  const cases = await plan(
    {
      'a.json': template({ Parameters: { Size: text(), Password: { Type: 'String', NoEcho: true } } }),
      'a.test.yaml': `
matrix: {parameters: {Size: [small, large]}}
cases:
  usual: {outputs: {A: {matches: x+}}, updates: [{failure: {message: no}}]}
  fixed: {parameters: {Size: huge}, matrix: {regions: eu-west-2, parameters: {Password: [hunter2, hunter3]}}}`,
    },
    { regions: ['us-east-1', 'us-west-2'] },
  );
  expect(Object.keys(cases)).toEqual([
    'a.json (usual, us-east-1, Size=small)',
    'a.json (usual, us-east-1, Size=large)',
    'a.json (usual, us-west-2, Size=small)',
    'a.json (usual, us-west-2, Size=large)',
    'a.json (fixed, eu-west-2, Password #1)',
    'a.json (fixed, eu-west-2, Password #2)',
  ]);
  expect(Object.values(cases).at(-1).steps[0].request).toMatchObject({
    region: 'eu-west-2',
    parameters: { Size: 'huge', Password: 'hunter3' },
  });
  expect(JSON.parse(JSON.stringify(cases))).toEqual(cases);
});

const NETWORK = template({ exports: ['${AWS::StackName}-Vpc', '${AWS::StackName}-Subnet'] });
const deploymentsOf = ({ steps }) =>
  steps.map(({ prefix, need, request: { file, name, parameters } }) =>
    [prefix + basename(file), ...(need ? [name] : []), ...Object.values(parameters)].join(' '),
  );

test('a misspelt import is not met by a second stack', async () => {
  const app = (...imports) => ({ 'network.json': NETWORK, 'app.json': template({ imports }) });
  expect(needsOf((await plan(app('core-Vpc', 'croe-Subnet')))['app.json'])).toEqual(['network.json core']);
  expect(deploymentsOf((await plan(app('croe-Vpc'), { committed: app('core-Vpc') }))['app.json'])).toEqual([
    'at main: network.json core',
    'at main: app.json',
    'network.json core',
    'app.json',
  ]);
});

test('--from follows templates that were moved, and says which needs are gone', async () => {
  const app = template({ imports: ['network-Vpc'] });
  const committed = { 'old/network.json': NETWORK, 'old/app.json': app };
  const moved = (await plan({ 'new/vpc.json': NETWORK, 'new/shop.json': app }, { committed, paths: ['new'] }))[
    'shop.json'
  ];
  expect(deploymentsOf(moved)).toEqual([
    'at main: network.json network',
    'at main: app.json',
    'vpc.json network',
    'shop.json',
  ]);
  expect(moved.notProved).toEqual([expect.stringMatching(/template was \S*old\/app.json/)]);
  const alone = (await plan({ 'old/app.json': app }, { committed }))['app.json'];
  expect(alone.notProved).toEqual([expect.stringContaining('network.json is gone, but its stack network was left')]);
});

test('--from updates from the value that a matrix has lost, and excuses the commit a value that is new', async () => {
  const files = (sizes) => ({
    'a.json': template({ Parameters: { Size: text() } }),
    'a.test.yaml': `matrix: {parameters: {Size: [${sizes}]}}`,
  });
  const cases = Object.values(await plan(files('small, large, huge'), { committed: files('medium, small') }));
  expect(cases.map((each) => [...deploymentsOf(each), 'ifItFails' in each.steps[0]])).toEqual([
    ['at main: a.json small', 'a.json small', false],
    ['at main: a.json medium', 'a.json large', false],
    ['at main: a.json huge', 'a.json huge', true],
  ]);
});

test('--from says that a changed default is not tried', async () => {
  const files = (size) => ({ 'a.json': template({ Parameters: { Size: text(size), Name: text('same') } }) });
  expect((await plan(files('large'), { committed: files('small') }))['a.json'].notProved).toEqual([
    'The parameter Size keeps its value from main, so its default was not tried.',
  ]);
});
