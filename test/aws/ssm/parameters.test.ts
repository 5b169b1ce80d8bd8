import { paginateGetParametersByPath, SSM } from '@aws-sdk/client-ssm';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { ssmApi } from '../../../src/aws/ssm/api/api.ts';
import { parameter } from '../../../src/aws/ssm/resources/parameter.ts';
import { startGateway } from '../../support/gateway.ts';
import { resourceOf } from '../../support/handler-driver.ts';

const gateway = await startGateway(ssmApi);
afterAll(gateway.dispose);
const ssm = new SSM(gateway.settings());
const put = (Name, Value, more) => ssm.putParameter({ Name, Value, Type: 'String', ...more });
const get = async (Name, more) => (await ssm.getParameter({ Name, ...more })).Parameter;

test('versions are read by number, label and ARN, in their own region', async () => {
  await put('colour', 'red');
  await expect(put('/colour', 'blue')).rejects.toMatchObject({ name: 'ParameterAlreadyExists' });
  await ssm.labelParameterVersion({ Name: 'colour', Labels: ['live'] });
  expect((await ssm.putParameter({ Name: 'colour', Value: 'blue', Overwrite: true })).Version).toBe(2);

  const ARN = 'arn:aws:ssm:us-east-1:123456789012:parameter/colour';
  expect(await get('colour')).toMatchObject({ Value: 'blue', Type: 'String', ARN });
  expect(await get(`${ARN}:1`)).toMatchObject({ Value: 'red', Selector: ':1' });
  expect((await get('colour:live')).Value).toBe('red');
  expect((await ssm.labelParameterVersion({ Name: 'colour', Labels: ['live', '1st'] })).InvalidLabels).toEqual(['1st']);
  expect((await ssm.getParameterHistory({ Name: 'colour' })).Parameters.map((each) => each.Labels)).toEqual([
    [],
    ['live'],
  ]);
  await expect(get('colour:3')).rejects.toMatchObject({ name: 'ParameterVersionNotFound' });
  expect(gateway.services.ssm.find('eu-west-1', 'colour')).toBeUndefined();

  expect(await ssm.deleteParameters({ Names: ['colour', 'constructor'] })).toMatchObject({
    DeletedParameters: ['colour'],
    InvalidParameters: ['constructor'],
  });
  // AWS's message is empty, for which the SDK has this word.
  await expect(get('colour')).rejects.toMatchObject({ name: 'ParameterNotFound', message: 'UnknownError' });
});

test('a SecureString is shown only when decryption is asked for', async () => {
  await put('password', 'hunter2', { Type: 'SecureString' });
  expect((await get('password')).Value).not.toContain('hunter2');
  expect((await get('password', { WithDecryption: true })).Value).toBe('hunter2');
});

test('paths and filters select parameters, a page at a time', async () => {
  for (const name of ['/app/b', '/app/db/host', '/apple/a']) await put(name, 'x');
  await put('/app/a', 'x', { Tags: [{ Key: 'tier', Value: 'web' }] });
  const namesAt = async (input) => {
    const names = [];
    for await (const page of paginateGetParametersByPath({ client: ssm, pageSize: 1 }, input))
      names.push(page.Parameters[0].Name);
    return names;
  };
  expect(await namesAt({ Path: '/app' })).toEqual(['/app/a', '/app/b']);
  expect(await namesAt({ Path: '/app/', Recursive: true })).toEqual(['/app/a', '/app/b', '/app/db/host']);
  const { Parameters } = await ssm.describeParameters({ ParameterFilters: [{ Key: 'tag:tier', Values: ['web'] }] });
  expect(Parameters).toMatchObject([{ Name: '/app/a', Tier: 'Standard' }]);
});

test('listing many parameters does not read them all for every page', async () => {
  const names = Array.from({ length: 200 }, (_, index) => `/many/${1000 + index}`);
  await Promise.all(names.map((name) => put(name, 'one of many')));
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  await ssm.getParametersByPath({ Path: '/many' });
  expect(parse.mock.calls.filter(([text]) => text.includes('one of many')).length).toBeLessThan(names.length / 2);

  const listed = [];
  for await (const page of paginateGetParametersByPath({ client: ssm }, { Path: '/many' }))
    listed.push(...page.Parameters.map(({ Name }) => Name));
  expect(listed).toEqual(names);
});

test("AWS's public image parameters resolve", async () => {
  const Names = ['al2023-ami-kernel-default-x86_64', 'nonsense'].map(
    (name) => `/aws/service/ami-amazon-linux-latest/${name}`,
  );
  expect(await ssm.getParameters({ Names })).toMatchObject({
    Parameters: [{ Value: expect.stringMatching(/^ami-/) }],
    InvalidParameters: [Names[1]],
  });
});

test.each([
  ['/aws/mine', 'x', {}, 'AccessDeniedException'],
  ['a/b', 'x', {}, 'ValidationException'],
  ['a b', 'x', {}, 'ValidationException'],
  ['/a'.repeat(16), 'x', {}, 'HierarchyLevelLimitExceededException'],
  ['empty', '', {}, 'ValidationException'],
  ['long', 'x'.repeat(4097), {}, 'ValidationException'],
  ['nested', '{{ssm:other}}', {}, 'ValidationException'],
  ['reserved', 'x', { Tags: [{ Key: 'aws:mine', Value: 'x' }] }, 'ValidationException'],
  ['digits', '12a', { AllowedPattern: '\\d+' }, 'ParameterPatternMismatchException'],
  ['slow', `${'a'.repeat(60)}!`, { AllowedPattern: '(a+)+' }, 'InvalidAllowedPatternException'],
])('refuses the parameter %s', async (name, value, more, code) => {
  await expect(put(name, value, more)).rejects.toMatchObject({ name: code });
  expect(gateway.services.ssm.find('us-east-1', name)).toBeUndefined();
});

test('the resource type makes, changes and deletes a parameter, even in a stack named aws-something', async () => {
  const resource = resourceOf(parameter, gateway.services, { Type: 'StringList', Value: 'a,b' }, 'aws-demo').create();
  expect(resource.ref).toMatch(/^CFN-Thing-\w+$/);
  resource.update({ Tags: { team: 'db' } });
  expect(await get(resource.ref)).toMatchObject({ Version: 1, ARN: resource.attributes.Arn });
  const { TagList } = await ssm.listTagsForResource({ ResourceType: 'Parameter', ResourceId: resource.ref });
  expect(TagList).toContainEqual({ Key: 'team', Value: 'db' });
  resource.update({ Value: 'c' });
  expect([resource.attributes.Value, (await get(resource.ref)).Value]).toEqual(['c', 'c']);
  resource.delete();
  await expect(get(resource.ref)).rejects.toMatchObject({ name: 'ParameterNotFound' });
});
