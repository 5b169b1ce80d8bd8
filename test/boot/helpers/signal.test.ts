import { expect, test } from 'vitest';
import { expectedV4, ROLE_KEYS } from '../../support/helpers/cloud.ts';
import { Machine } from '../../support/helpers/machine.ts';

const SIGNAL = 'cfn-signal --stack S --resource Web';
const SILENT = { status: 0, stdout: '', stderr: '' };

async function start() {
  const machine = await Machine.start();
  machine.cloud.resources.set('Web', {});
  return machine;
}

test("a resource is signalled at its region's endpoint, with the instance's identity", async () => {
  const machine = await start();
  await machine.serveNames('cloudformation.eu-west-2.amazonaws.com');
  expect(await machine.run(`${SIGNAL} -e 3 --region eu-west-2`)).toEqual(SILENT);
  expect(machine.cloud.requests).toMatchObject([
    {
      method: 'GET',
      target:
        '/?Action=SignalResource&LogicalResourceId=Web&StackName=S&UniqueId=i-0abc&Status=FAILURE&ContentType=JSON&Version=2010-05-15',
      headers: { accept: 'application/json', authorization: `CFN_V1 ${btoa('{"instanceId": "i-0abc"}')}:c2lnbmVk` },
    },
  ]);
  expect(machine.cloud.imdsRequests.filter((line) => line.startsWith('PUT'))).toHaveLength(1);
});

test('a credential file wins over a role, and a role over keys', async () => {
  const machine = await start();
  await machine.write('/srv/keys', '\uFEFFAWSAccessKeyId=AKIAFILE\r\nAWSSecretKey = file-secret \r\n', '600');
  const keys = '--access-key AKIAFLAG --secret-key flag-secret';
  for (const [flags, credentials] of [
    [keys, { accessKeyId: 'AKIAFLAG', secretAccessKey: 'flag-secret' }],
    [`${keys} --role web`, ROLE_KEYS],
    [`${keys} --role web -f /srv/keys`, { accessKeyId: 'AKIAFILE', secretAccessKey: 'file-secret' }],
  ] as const) {
    expect(
      await machine.run(`${SIGNAL} -i 'a b+é*' --url http://localhost/prefix --region eucalyptus ${flags}`),
    ).toEqual(SILENT);
    const request = machine.cloud.requests.at(-1);
    expect(request.url.pathname).toBe('/prefix/');
    expect(request.headers.authorization).toBe(
      await expectedV4(request, { service: 'cloudformation', region: 'eucalyptus' }, credentials),
    );
  }
  expect(await machine.run(`chmod 640 /srv/keys; ${SIGNAL} -f /srv/keys`)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^Error retrieving credentials from file:\n\t.*chmod 600/),
  });
  expect((await machine.run(`${SIGNAL} --url http://localhost --role db`)).stderr).toContain(
    "this instance's role is web, not db",
  );
});

test('a wait handle gets a PUT with no content type, and its signature stays out of the logs', async () => {
  const machine = await start();
  machine.cloud.routes.set('/a%3Ab~c', () => ({}));
  const handle = 'http://localhost/a%3Ab%7Ec?Expires=1&Signature=hush%2F';
  expect(await machine.run(`cfn-signal -e 0 -s false -d 'café' "$(printf %s '${handle}' | base64 -w 20)"`)).toEqual({
    ...SILENT,
    stdout: 'CloudFormation signaled successfully with FAILURE.\n',
  });
  const [{ method, target, headers, body }] = machine.cloud.requests;
  expect([method, target, headers['content-type'], headers.authorization]).toEqual([
    'PUT',
    '/a%3Ab~c?Expires=1&Signature=hush%2F',
    '',
    undefined,
  ]);
  expect(body).toBe(
    '{"Status": "FAILURE", "Reason": "Configuration failed.", "Data": "caf\\u00e9", "UniqueId": "i-0abc"}',
  );
  expect(headers['content-length']).toBe(String(body.length));
  expect(await machine.sh('cat /var/log/cfn-*')).not.toContain('hush');
  expect(await machine.run("cfn-signal -i x 'http://localhost/other?a&b'")).toMatchObject({
    status: 1,
    stderr: 'Error signaling CloudFormation: [Errno 403] HTTP Error 403 : Forbidden\n',
  });
});

test('a busy service is asked again, and a refusal is final', async () => {
  const machine = await start();
  machine.cloud.routes.set('/busy/', () => ({ status: machine.cloud.requests.length === 1 ? 503 : 200 }));
  expect(await machine.run(`${SIGNAL} --url http://localhost/busy`)).toEqual(SILENT);
  expect(await machine.run('cfn-signal --stack S --resource Gone --url http://localhost')).toMatchObject({
    status: 1,
    stderr: 'ValidationError: Resource Gone does not exist\n',
  });
  expect(machine.cloud.requests).toHaveLength(3);
});

test('the system store is trusted unless an override replaces it', async () => {
  const machine = await start();
  await machine.serveNames('cloud.example');
  const signal = `${SIGNAL} --url https://cloud.example`;
  await machine.sh('mv /etc/cfn/ca-override.pem /srv/moved.pem; cp /etc/ssl/certs/ca-certificates.crt /srv/public.pem');
  await machine.sh('cd /srv; cat moved.pem public.pem >ours-first.pem');
  expect(await machine.run(`REQUESTS_CA_BUNDLE=/srv/ours-first.pem ${signal}`)).toEqual(SILENT);
  expect(await machine.run(`cat /srv/moved.pem >>/etc/ssl/certs/ca-certificates.crt; ${signal}`)).toEqual(SILENT);
  await machine.sh(`CA_OVERRIDE=/srv/public.pem ${signal} >/dev/null 2>&1 &`);
  await expect
    .poll(() => machine.read('/var/log/cfn-init.log'), { timeout: 30_000 })
    .toMatch(/self-signed certificate.*trying again/);
  expect(machine.cloud.requests).toHaveLength(2);
});

test('API calls go through a proxy, and the metadata service never does', async () => {
  const machine = await start();
  await machine.serveNames('cloud.example');
  expect(await machine.run(`${SIGNAL} --url https://cloud.example --https-proxy http://localhost`)).toEqual(SILENT);
  expect(await machine.run(`https_proxy=localhost no_proxy=.example ${SIGNAL} --url https://cloud.example`)).toEqual(
    SILENT,
  );
  expect(machine.cloud.tunnels).toEqual(['cloud.example:443']);
  expect(await machine.run(`http_proxy=http://localhost ${SIGNAL} --url http://unresolved.invalid`)).toEqual(SILENT);
  expect(machine.cloud.requests.at(-1).target).toMatch(/^http:\/\/unresolved.invalid\/\?Action/);
  expect(
    await machine.run(`http_proxy=http://localhost:9 no_proxy=localhost ${SIGNAL} --url http://localhost`),
  ).toEqual(SILENT);
});

test('mistakes get the exit status of AWS, and a cure, without a request', async () => {
  const machine = await start();
  for (const [line, status, message] of [
    ['cfn-signal -v', 2, 'cfn-signal: error: no such option: -v\ncfn-signal has no verbose option'],
    ['cfn-signal -stack S', 2, 'Write --stack.'],
    ['cfn-signal --stack S -r Web', 1, '-r is the reason'],
    ['cfn-signal --resource Web', 1, '--stack together with --resource'],
    ['cfn-signal --resource Web http://localhost', 1, 'Cannot specify both'],
    ['cfn-signal nonsense', 1, 'Error: Invalid WaitConditionHandle URL specified: nonsense'],
    [`${SIGNAL} --url localhost`, 1, 'Invalid URL localhost'],
    ['cfn-init -stack S -resource R', 1, 'more than one input source for metadata\n-stack is read as -s tack'],
    ['cfn-init -s S', 1, 'Error: You must specify both'],
    ['cfn-get-metadata -s S', 1, 'Error: You must specify both'],
  ]) {
    expect(await machine.run(line), line).toEqual({ status, stdout: '', stderr: expect.stringContaining(message) });
  }
  expect(await machine.run('cfn-signal --help')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('--exit-code'),
  });
  expect([...machine.cloud.requests, ...machine.cloud.imdsRequests]).toEqual([]);
});

test('-u works, with a warning', async () => {
  const machine = await start();
  await machine.markAsGuest();
  expect(await machine.run(`${SIGNAL} -u http://localhost ''`)).toEqual(SILENT);
  expect(machine.cloud.warnings).toMatchObject([
    { lenient: true, name: 'signal-short-url', message: expect.stringContaining('--url') },
  ]);
});

test('cfn-get-metadata prints the document or one key', async () => {
  const machine = await start();
  machine.cloud.resources.set('Db', { Metadata: '{"b": {"x.y": "é", "empty": ""}, "1": []}' });
  const get = (flags) => machine.run(`cfn-get-metadata -s S -u http://localhost ${flags}`);
  expect((await get('-r Db')).stdout).toBe(
    '{\n    "b": {\n        "x.y": "\\u00e9",\n        "empty": ""\n    },\n    "1": []\n}\n',
  );
  expect((await get("-r Db -k 'b.x\\.y'")).stdout).toBe('é\n');
  expect(await get('-r Db -k b.empty')).toMatchObject({
    status: 1,
    stderr: 'Error: b.empty is not present in the metadata for Db\n',
  });
  expect(await get('-r Web')).toMatchObject({ status: 1, stderr: 'Error: Web does not specify any metadata\n' });
});
