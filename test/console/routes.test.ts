import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { CloudFormationClient, ListStacksCommand } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { oneGroup, rolling } from '../support/group-templates.ts';
import { startStackyard } from '../support/stackyard.ts';
import { SECRET, SITE } from './templates.ts';

let yard, link, token;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  link = new URL((await yard.cli(['console', '--print'])).stdout);
  token = link.hash.replace('#token=', '');
});
afterAll(() => yard.dispose());

/** Unlike `fetch`, it sends any header. An accepted upgrade has the status 101. */
async function send(path, headers = {}, { method = 'GET', body } = {}) {
  const sent = request({ host: link.hostname, port: link.port, path: `/_stackyard/${path}`, method, headers }).end(
    body,
  );
  const [response, socket] = await Promise.race([once(sent, 'response'), once(sent, 'upgrade')]);
  socket?.destroy();
  return { status: response.statusCode, headers: response.headers, body: socket ? '' : await text(response) };
}
const bearing = (secret) => ({ authorization: `Bearer ${secret}` });
const get = async (route) => JSON.parse((await send(`api/${route}`, bearing(token))).body);
const post = async (route, value) =>
  JSON.parse((await send(`api/${route}`, bearing(token), { method: 'POST', body: JSON.stringify(value) })).body);
const asking = (name, template, parameters = {}) => ({
  name,
  region: 'us-east-1',
  file: '/t',
  texts: { '/t': template },
  parameters,
});
/** The same as Deploy again sends it. */
const askingAgain = async (name, template, parameters) => ({
  ...asking(name, template, parameters),
  basis: (await get(`console/last-request?name=${name}`)).basis,
  inherits: true,
});

describe('refusals', () => {
  test('a route needs the token, in its header', async () => {
    expect((await send('api/stacks', bearing(token))).status).toBe(200);
    expect((await send('api/stacks')).status).toBe(403);
    expect((await send(`api/stacks?token=${token}`, { cookie: `token=${token}` })).status).toBe(403);
    expect((await send('api/stacks', bearing('guess'))).status).toBe(401);
    expect((await send('api/console/token', bearing('guess'), { method: 'POST' })).status).toBe(401);
    expect((await send('api/console-links', bearing(token))).status).toBe(404);
  });

  const socket = (more) => ({
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
    'sec-websocket-protocol': `stackyard, ${token}`,
    origin: link.origin,
    ...more,
  });

  test.each([
    { host: 'rebound.test' },
    { host: '127.0.0.1:1' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'http://127.64.0.1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
  ])('the token does not help a request with %j', async (headers) => {
    expect((await send('api/stacks', { ...bearing(token), ...headers })).status).toBe(403);
    expect((await send('api/console/terminal', socket(headers))).status).toBe(403);
  });

  test.each(['terminal', 'log'])('the %s socket needs the token and an origin', async (name) => {
    const { origin: _, ...anonymous } = socket();
    expect((await send(`api/console/${name}`, socket())).status).toBe(101);
    expect((await send(`api/console/${name}`, socket({ 'sec-websocket-protocol': 'stackyard' }))).status).toBe(401);
    expect((await send(`api/console/${name}`, anonymous)).status).toBe(403);
  });

  test("the page runs only the console's own scripts, and only its own files are served", async () => {
    const { headers, body } = await send('');
    expect(headers['content-security-policy']).toContain(`default-src 'none'; script-src ${link.origin}/_stackyard/;`);
    expect(headers['content-security-policy']).toContain("frame-ancestors 'none'");
    expect(body).not.toContain(token);
    expect((await send('', { host: 'rebound.test' })).status).toBe(403);
    expect((await send('', { host: `localhost:${link.port}` })).status).toBe(200);
    for (const path of ['../host/stackyard.js', '..%2fhost%2fstackyard.js'])
      expect((await send(path)).status).toBe(404);
  });

  test('a bad request is told why', async () => {
    expect((await post('console/deploy', { name: 'x' })).message).toContain('region');
    expect((await post('console/review', asking('x', ' '.repeat(2e6)))).message).toContain("larger than AWS's limit");
    expect((await post('console/deploy', asking('x', SITE))).refusals[0]).toContain('Password has no Default');
    expect((await get('console/stack?name=x')).message).toContain('There is no stack x');
  });
});

test("a browser's command line gets a link that works once", async () => {
  const env = { ...yard.env, BROWSER: yard.write('browser', '#!/bin/sh\necho "$1" > opened\n') };
  chmodSync(env.BROWSER, 0o755);
  expect(await yard.cli(['console'], { env })).toMatchObject({ code: 0, stdout: '' });
  const opened = await vi.waitFor(() => /#token=(.+)\n/.exec(readFileSync(`${yard.folder}/opened`, 'utf8'))[1], 30_000);
  const redeem = () => send('api/console/token', bearing(opened), { method: 'POST' });
  expect((await send('api/stacks', bearing(opened))).status).toBe(401);
  expect(JSON.parse((await redeem()).body)).toBe(token);
  expect((await redeem()).status).toBe(401);
  expect((await yard.cli(['console'], { env: { ...env, BROWSER: '/nowhere' } })).stdout).toBe(`${link}\n`);
});

test('an AWS client that offers to upgrade to HTTP/2 is answered in HTTP/1.1', async () => {
  const client = new CloudFormationClient(yard.settings());
  const offer = (next) => (args) => {
    Object.assign(args.request.headers, {
      connection: 'Upgrade, HTTP2-Settings',
      upgrade: 'h2c',
      'http2-settings': '',
    });
    return next(args);
  };
  client.middlewareStack.add(offer, { step: 'deserialize' });
  for (const _ of ['first', 'on the same connection'])
    expect(await client.send(new ListStacksCommand({}))).toHaveProperty('StackSummaries');
  client.destroy();
});

test('the erased NoEcho value of a deleted stack is asked for again', async () => {
  await post('console/deploy', asking('erased', SITE, { Password: SECRET }));
  await yard.settled('erased');
  const again = await askingAgain('erased', SITE);
  await yard.cli(['down', 'erased']);
  const { parameters } = await post('console/review', again);
  expect(parameters.find(({ name }) => name === 'Password')).not.toHaveProperty('source');
});

test('a secret is masked in every answer, even where the template spells it out, and an update keeps it', async () => {
  const template = SITE.replace('NoEcho: true', `NoEcho: true, Default: ${SECRET}`);
  expect(await post('console/deploy', asking('secret', template))).toEqual({ refusals: [] });
  await yard.settled('secret');
  const routes = ['stack', 'events', 'timeline', 'verdict', 'source', 'last-request'];
  const again = await askingAgain('secret', SITE);
  const answers = await Promise.all([
    ...routes.map((route) => get(`console/${route}?name=secret`)),
    get('stacks'),
    post('console/review', again),
    post('console/preview', { ...again, parameters: { Password: `new-${SECRET}` } }),
  ]);
  expect(answers.filter(({ message }) => message)).toEqual([]);
  expect(JSON.stringify(answers)).not.toContain(SECRET);
  expect(answers[4].text).toContain('Default: ****');
  expect(answers[5].texts['/t'].replace(/«secret \w+»/, SECRET)).toBe(template);

  await post('console/deploy', await askingAgain('secret', SITE, { Size: 't3.small' }));
  const { StackStatus, Outputs } = await yard.settled('secret');
  expect(StackStatus).toBe('UPDATE_COMPLETE');
  expect(Outputs).toContainEqual({ OutputKey: 'Login', OutputValue: `admin:${SECRET}` });
});

test.each([
  ['updated', 0],
  ['recreated', 9999],
])('a stack that the console has %s still remembers its file', async (name, DelaySeconds) => {
  const queue = (Properties) => JSON.stringify({ Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties } } });
  const file = yard.write(`${name}.json`, queue({ DelaySeconds }));
  await yard.up(file);
  expect(await post('console/deploy', await askingAgain(name, queue({ DelaySeconds: 1 })))).toEqual({ refusals: [] });
  await yard.settled(name);
  const { diagnosis } = await yard.up(yard.write(`other/${name}.json`, queue({})));
  expect(diagnosis[0].message).toContain(`came from ${file}`);
  expect(await yard.up(yard.write(`${name}.json`, queue({})))).toMatchObject({ code: 0 });
});

test("nested stacks are under their parents, and a failed update is shown in the child's own template", async () => {
  const queue = 'Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n';
  const child = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'child.yaml' } };
  const parent = yard.write('parent.json', { Resources: { Child: child } });
  yard.write('child.yaml', queue);
  await yard.up(parent);
  const { nested } = (await get('stacks')).find(({ name }) => name === 'parent');
  expect(nested).toMatchObject([{ logicalId: 'Child', status: 'CREATE_COMPLETE' }]);
  expect((await get('console/timeline?name=parent')).spans).toMatchObject([
    { label: 'Child', critical: true, children: [{ label: 'Queue', critical: true, state: 'succeeded' }] },
  ]);

  const broken = `${queue}  Bad:\n    Type: AWS::SQS::Queue\n    Properties: { DelaySeconds: 99999 }\n`;
  yard.write('child.yaml', broken);
  expect(await yard.up(parent)).toMatchObject({ status: 'UPDATE_ROLLBACK_COMPLETE' });
  for (const name of ['parent', nested[0].name]) {
    const { diagnosis, templates } = await get(`console/verdict?name=${name}`);
    expect(diagnosis).toMatchObject([{ resource: 'Child/Bad' }]);
    expect(templates[diagnosis[0].template]).toBe(broken);
  }
  expect(Object.values((await get('console/last-request?name=parent')).texts)).toContain(broken);
  expect((await get(`console/source?name=${nested[0].name}`)).text).toBe(queue);
  expect((await get(`console/stack?name=${nested[0].name}`)).resources).toMatchObject([
    { logicalId: 'Queue', status: 'CREATE_COMPLETE' },
    { logicalId: 'Bad', failure: expect.stringContaining('DelaySeconds') },
  ]);
});

test("a group's instances are outdated until a rolling update has replaced them", async () => {
  const deploy = async (form, script, PauseTime) => {
    const template = oneGroup(script, rolling({ WaitOnResourceSignals: false, PauseTime, MinInstancesInService: 1 }));
    return post('console/deploy', await form('fleet', JSON.stringify(template)));
  };
  const members = async () =>
    (await get('console/group?name=fleet&resource=Group')).members.map(({ source, outdated }) => [source, outdated]);
  await deploy(asking, 'true', 'PT0S');
  await yard.settled('fleet');
  expect(await members()).toEqual(Array(2).fill(['version 1', false]));
  await deploy(askingAgain, 'echo new', 'PT10M');
  await expect.poll(members, { timeout: 50_000 }).toEqual([
    ['version 1', true],
    ['version 2', false],
  ]);
});
