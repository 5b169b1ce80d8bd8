import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startSimulatedCluster } from '../../scripts/cluster/simulated-cluster.mjs';
import { VERSION } from '../../src/cli/version.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { testingYard } from '../cli/testing/fixture.ts';
import { run, until } from '../support/stackyard.ts';

// `test --kubernetes` against a real control plane with simulated nodes. The client has only the shipped Role.

let cluster;
const yards = [];
beforeAll(async () => {
  // Every watch then expires within six seconds.
  cluster = await startSimulatedCluster(['--min-request-timeout=3']);
});
afterAll(async () => {
  await cluster?.stop();
  for (const { folder } of yards) rmSync(folder, { recursive: true, force: true });
});

const TOPIC = { Parameters: { N: { Type: 'Number', Default: 0 } }, Resources: { Topic: { Type: 'AWS::SNS::Topic' } } };
const RESULT = {
  seconds: 1,
  checks: [{ name: 'deploys', status: 'passed', seconds: 1 }],
  warnings: [],
  diagnosis: [],
  changes: [],
  notProved: [],
};
/** An image whose pods run nothing, and pass. */
const answering = (...messages) => ({
  answer: [
    { type: 'hello', version: VERSION },
    { type: 'progress', line: 'Testing' },
    ...messages,
    { type: 'result', result: RESULT },
  ],
});
const REAL = { bin: installedPath('bin') };

/** A namespace with nodes and an image of its own, and a working folder that its pods cannot see. */
async function setUp(name, image, { cases = 1, nodes = 1, memory = '64Gi', level = 'privileged' } = {}) {
  await cluster.grantRole(name, level);
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': `pool=${name}` };
  await cluster.api('PATCH', `/api/v1/namespaces/${name}`, { metadata: { annotations } });
  for (let index = 1; index <= nodes; index++)
    await cluster.addNode(`${name}-${index}`, { pool: name }, { cpu: '8', memory });

  const yard = testingYard({ KUBECONFIG: await cluster.kubeconfig('tester', name), STACKYARD_RUNNER_IMAGE: name });
  yards.push(yard);
  for (const key of Object.keys(yard.env)) if (/_proxy$/i.test(key)) delete yard.env[key];
  if (image) await cluster.addImage(name, { ...image, hide: yard.folder });
  yard.write('topic.json', TOPIC);
  yard.write('topic.test.yaml', { matrix: { parameters: { N: Array.from({ length: cases }, (_, index) => index) } } });

  function start(...args) {
    const child = spawn(...cluster.inside(installedPath('bin/stackyard'), 'test', '--kubernetes', ...args), {
      env: yard.env,
      cwd: yard.folder,
    });
    const printed = { stdout: '', stderr: '' };
    for (const stream of Object.keys(printed)) child[stream].on('data', (text) => (printed[stream] += text));
    return { child, printed, ended: once(child, 'close').then(([code]) => ({ code, ...printed })) };
  }
  const jobs = async () => (await cluster.api('GET', `/apis/batch/v1/namespaces/${name}/jobs`)).items;
  return Object.assign(yard, {
    start,
    jobs,
    onCluster: (...args) => start(...args).ended,
    pods: () => cluster.podsIn(name),
    /** Waits for the nth pod that has begun its case and is kept from ending it. */
    held: (nth) =>
      until(async () => {
        const pods = (await cluster.podsIn(name)).filter(({ isHeld }) => isHeld);
        expect(pods.length).toBeGreaterThanOrEqual(nth);
        return pods[nth - 1];
      }),
    evict: ({ metadata }) =>
      cluster.api('POST', `/api/v1/namespaces/${name}/pods/${metadata.name}/eviction`, {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name: metadata.name },
      }),
    async quota(hard) {
      const path = `/api/v1/namespaces/${name}/resourcequotas`;
      await cluster.api('POST', path, { metadata: { name: 'team' }, spec: { hard } });
      await until(async () => expect((await cluster.api('GET', `${path}/team`)).status.used).toBeDefined());
    },
    /** Runs three cases, and expects one message for them all. */
    async expectRefusal(message, ...flags) {
      yard.write('topic.test.yaml', { matrix: { parameters: { N: [1, 2, 3] } } });
      const { code, stdout, stderr } = await start('topic.json', ...flags).ended;
      expect(stderr.match(/^stackyard: .*/gm), stderr).toEqual([expect.stringMatching(message)]);
      expect(stdout).toBe('\n0 passed, 0 failed, 3 without a verdict. The report is stackyard-results/junit.xml.\n');
      expect(code).toBe(3);
      expect(await yard.junit()).toEqual(
        Array(3).fill(['runs on the cluster', 'error', expect.stringMatching(message)]),
      );
      expect(await jobs()).toEqual([]);
    },
  });
}

describe.concurrent('a pod that is lost', () => {
  test('is replaced when it falls silent, before the cluster has noticed', async () => {
    const yard = await setUp('silent', { ...answering(), holds: 1, silent: true });
    const { code, stderr } = await yard.onCluster('topic.json');
    expect(stderr).toContain('was lost, and is replaced. It was silent for 30 s, on the node silent-1.');
    expect(code).toBe(0);
  });

  test('is replaced after an eviction, and the case has its own verdict', async () => {
    const yard = await setUp('evicted', { ...REAL, holds: 1 });
    const { ended } = yard.start('topic.json', '--no-boot');
    await yard.evict(await yard.held(1));
    const { code, stdout, stderr } = await ended;
    expect(stderr).toContain('was lost, and is replaced');
    expect(stdout).toContain('1 passed, 0 failed.');
    expect(code).toBe(0);
  });

  test('is replaced on another node when its own has died', async () => {
    const yard = await setUp('died', { ...answering(), holds: 1 }, { nodes: 2 });
    const { ended } = yard.start('topic.json');
    await cluster.killNode((await yard.held(1)).spec.nodeName);
    expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining('was lost, and is replaced') });
    const [first, second] = await yard.pods();
    expect(second.spec.nodeName).not.toBe(first.spec.nodeName);
    expect(JSON.stringify(second.spec.affinity)).toContain(first.spec.nodeName);
    expect(first.spec.tolerations.map(({ tolerationSeconds }) => tolerationSeconds)).toEqual([0, 30]);
  });

  test('a second time leaves its case without a verdict, and the others go on', async () => {
    const yard = await setUp('twice', { ...answering(), holds: 2 }, { cases: 2 });
    const { ended } = yard.start('topic.json', '--jobs=1');
    await yard.evict(await yard.held(1));
    await yard.evict(await yard.held(2));
    const { code, stdout } = await ended;
    expect(stdout).toMatch(
      /^LOST {2}topic.json \(N=0\).*Its pod was lost twice.*^PASS.*1 passed, 0 failed, 1 without a verdict/ms,
    );
    expect(await yard.junit()).toEqual([
      ['runs on the cluster', 'error', expect.stringContaining('lost twice')],
      ['deploys'],
    ]);
    expect(readFileSync(join(yard.folder, 'stackyard-results/summary.md'), 'utf8')).toContain('**No verdict**');
    expect(code).toBe(3);
  });
});

describe.concurrent('a run', () => {
  test('gives the results of a local one, from files that only the client has, and shows no secret', async () => {
    const yard = await setUp('same', REAL, { nodes: 2 });
    const child = (Value) => ({
      Resources: { Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' } },
      Outputs: { Word: { Value } },
    });
    const nested = (TemplateURL) => ({ Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL } });
    const word = (name) => ({ Value: { 'Fn::GetAtt': [name, 'Outputs.Word'] } });
    yard.write('parts/beside.json', child('beside'));
    yard.write('parts/given.json', `${JSON.stringify(child('gïven'))}${' '.repeat(600_000)}`);
    yard.write('parts/assumed.json', child('assumed'));
    yard.write('large.bin', Buffer.alloc(8 * 2 ** 20));
    yard.write('app.json', {
      Parameters: { Password: { Type: 'String', NoEcho: true }, Size: { Type: 'Number', MaxValue: 5, Default: 1 } },
      Resources: {
        Beside: nested('parts/beside.json'),
        Given: nested('https://given-parts.s3.amazonaws.com/child.json'),
        Assumed: nested('https://other-parts.s3.amazonaws.com/v1/parts/assumed.json'),
      },
      Outputs: {
        Beside: word('Beside'),
        Given: word('Given'),
        Assumed: word('Assumed'),
        Echo: { Value: { Ref: 'Password' } },
      },
    });
    yard.write('app.test.yaml', {
      parameters: { Password: 'hunter2-parameter' },
      given: {
        secrets: { key: 'hunter2-secret' },
        buckets: {
          'given-parts': { objects: { 'child.json': { file: 'parts/given.json' }, large: { file: 'large.bin' } } },
        },
      },
      cases: {
        right: { outputs: { Beside: 'beside', Given: 'gïven', Assumed: 'assumed' } },
        wrong: { outputs: { Echo: 'another' } },
        refused: { parameters: { Size: 6 } },
      },
    });
    const flags = ['app.json', '--no-boot', '--assume', '--json'];
    const alike = (text) =>
      text.replace(/(?<="seconds": |time="|\()\d+(\.\d+)?/g, '0').replace(/app-[a-z\d]{6}\b/g, 'app');
    const reports = () =>
      ['junit.xml', 'summary.md'].map((name) =>
        alike(readFileSync(join(yard.folder, 'stackyard-results', name), 'utf8')),
      );

    const local = await yard.cli(['test', ...flags]);
    const [localReports, localFiles] = [reports(), Object.keys(yard.written()).sort()];
    expect(
      JSON.parse(local.stdout).cases.map(({ passed }) => passed),
      local.stdout,
    ).toEqual([true, false, false]);
    rmSync(join(yard.folder, 'stackyard-results'), { recursive: true });
    const remote = await yard.onCluster(...flags);
    expect(JSON.parse(alike(remote.stdout)), remote.stderr).toEqual(JSON.parse(alike(local.stdout)));
    expect([remote.code, reports(), Object.keys(yard.written()).sort()]).toEqual([1, localReports, localFiles]);
    expect(remote.stderr).toMatch(/Testing app.json \(right\)\n {2}on node same-\d\n/);

    const pods = await yard.pods();
    expect(pods).toHaveLength(3);
    expect(JSON.stringify([pods, remote, yard.written()])).not.toContain('hunter2');
    expect(await yard.jobs()).toEqual([]);
  });

  test('takes the files of --from along, and credentials from a plugin', async () => {
    const yard = await setUp('from', REAL);
    const git = (...args) =>
      run('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: yard.folder });
    await git('init');
    await git('add', 'topic.json');
    await git('commit', '-m', 'first');
    yard.write('topic.json', { ...TOPIC, Resources: { Other: TOPIC.Resources.Topic } });
    const config = JSON.parse(readFileSync(yard.env.KUBECONFIG, 'utf8'));
    const credential = JSON.stringify({ status: config.users[0].user });
    config.users[0].user = { exec: { command: 'echo', args: [credential] } };
    config.contexts[0].context.namespace = 'elsewhere';
    yard.env.KUBECONFIG = yard.write('kubeconfig', config);
    const { code, stdout, stderr } = await yard.onCluster('topic.json', '--no-boot', '--from=HEAD', '--namespace=from');
    expect(stdout, stderr).toContain('Removed Topic (AWS::SNS::Topic)');
    expect(code).toBe(0);
  });

  test.each([
    ['full', { memory: '600Mi' }, undefined],
    ['quota', {}, { pods: '1' }],
    ['job-quota', {}, { 'count/jobs.batch': '1' }],
  ])('waits for room that its own Jobs take: %s', async (name, node, quota) => {
    const yard = await setUp(name, answering(), { cases: 2, ...node });
    if (quota) await yard.quota(quota);
    expect(await yard.onCluster('topic.json')).toMatchObject({ code: 0, stdout: expect.stringContaining('2 passed') });
  });

  test('removes its Jobs on Ctrl-C, and has no more at once than --jobs', async () => {
    const yard = await setUp('stopped', { ...answering(), holds: 2 }, { cases: 3 });
    const { child, ended } = yard.start('topic.json', '--jobs=2');
    const { spec } = await yard.held(2);
    expect(spec.containers[0].securityContext).toEqual({ privileged: true });
    expect(await yard.jobs()).toHaveLength(2);
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: 130, stdout: expect.stringContaining('interrupted by SIGINT') });
    expect(await yard.jobs()).toEqual([]);
    await until(async () => expect((await cluster.api('GET', '/api/v1/namespaces/stopped/pods')).items).toEqual([]));
  });

  test('that is killed leaves Jobs that end by themselves, and expire', async () => {
    const yard = await setUp('killed', { ...REAL, holds: 1 });
    const { child } = yard.start('topic.json', '--no-boot');
    await yard.held(1);
    child.kill('SIGKILL');
    await until(async () =>
      expect(await yard.jobs()).toMatchObject([{ spec: { ttlSecondsAfterFinished: 120 }, status: { succeeded: 1 } }]),
    );
  });

  test.each([
    ['above', '../../../escaped.log'],
    ['beside', '../escaped.log'],
  ])('lets no pod write outside its folder of logs: %s', async (name, path) => {
    const yard = await setUp(name, answering({ type: 'file', path, data: 'eA==' }));
    const { code, stdout } = await yard.onCluster('topic.json');
    expect(stdout).toContain('It sent what no runner sends');
    expect(existsSync(join(yard.folder, 'stackyard-results/logs/1-topic', path))).toBe(false);
    expect(code).toBe(3);
  });
});

describe.concurrent('one message says that', () => {
  test('the namespace forbids privileged pods', async () => {
    const yard = await setUp('baseline', answering(), { level: 'baseline' });
    await yard.expectRefusal(/Pod Security in the namespace baseline forbids privileged pods.*enforce=privileged/);
    expect((await yard.onCluster('topic.json', '--no-boot')).code).toBe(0);
  });

  test('a permission is missing', async () => {
    const yard = await setUp('denied', answering());
    const path = '/apis/rbac.authorization.k8s.io/v1/namespaces/denied/roles/stackyard-test';
    const { rules } = await cluster.api('GET', path);
    await cluster.api('PATCH', path, { rules: rules.filter(({ resources }) => resources[0] !== 'jobs') });
    await yard.expectRefusal(/In the namespace denied, you lack permission to create jobs, delete jobs\. The Role in/);
  });

  test('the image cannot be pulled', async () => {
    const yard = await setUp('absent');
    await yard.expectRefusal(/The cluster cannot pull the image absent: .*not found/);
  });

  test('no node has room', async () => {
    const yard = await setUp('small', answering(), { memory: '100Mi' });
    await yard.expectRefusal(
      /requests cpu 500m and memory 512Mi, cannot be scheduled: .*Insufficient memory/,
      '--pending-timeout=1',
    );
  });

  test('the quota has no room', async () => {
    const yard = await setUp('poor', answering());
    await yard.quota({ 'requests.memory': '100Mi' });
    await yard.expectRefusal(/The namespace poor has no room for a case: exceeded quota: team/, '--pending-timeout=1');
  });

  test('the image has another version, or is no runner', async () => {
    const yard = await setUp('other');
    const other = testingYard();
    yards.push(other);
    for (const path of ['bin', 'dist/host']) cpSync(installedPath(path), join(other.folder, path), { recursive: true });
    other.write('package.json', { type: 'module', version: '0.0.1' });
    await cluster.addImage('other', { bin: join(other.folder, 'bin'), hide: yard.folder });
    await yard.expectRefusal(/The runner image has Stackyard 0\.0\.1, and this is \d/, '--jobs=1');

    const program = other.write('old/stackyard', `#!/bin/sh\necho "error: unknown command 'pod'" >&2\nexit 2\n`);
    chmodSync(program, 0o755);
    await cluster.addImage('old', { bin: dirname(program), hide: yard.folder });
    await yard.expectRefusal(
      /the image old ended with status 2 .*unknown command 'pod'.* must be a runner image/,
      '--runner-image=old',
    );
  });

  test('the server cannot be reached, or does not know the user', async () => {
    const yard = await setUp('unknown', answering());
    const config = readFileSync(yard.env.KUBECONFIG, 'utf8');
    yard.env.KUBECONFIG = yard.write('kubeconfig', config.replace(':6443', ':6444'));
    await yard.expectRefusal(/The cluster of the context test cannot be reached at 127.0.0.1:6444: .*ECONNREFUSED/);
    yard.write('kubeconfig', config.replace(/"token":"/, '$&x'));
    await yard.expectRefusal(/The cluster of the context test does not accept your credentials/);
  });

  test('there is no kubeconfig, or a broken one', async () => {
    const yard = await setUp('none', answering());
    yard.env.KUBECONFIG = yard.write('kubeconfig', 'users:\n- token: hunter2\n  - broken');
    expect(await yard.onCluster('topic.json')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^stackyard: The kubeconfig cannot be read.*\n$/),
    });
    Object.assign(yard.env, { KUBECONFIG: '', HOME: yard.folder });
    expect(await yard.onCluster('topic.json')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('needs a kubeconfig'),
    });
  });
});

test('the shipped Role grants nothing that the client does not use', () => {
  const used = cluster
    .requests()
    .map(
      ({ verb, objectRef: { resource, subresource } }) =>
        `${verb} ${[resource, subresource].filter(Boolean).join('/')}`,
    );
  const documents = parseAllDocuments(readFileSync(installedPath('examples/ci/kubernetes-role.yaml'), 'utf8'));
  const { rules } = documents.map((each) => each.toJS()).find(({ kind }) => kind === 'Role');
  const granted = rules.flatMap(({ resources, verbs }) => verbs.map((verb) => `${verb} ${resources}`));
  // Later versions of Kubernetes ask for this one.
  expect(granted.filter((each) => !used.includes(each))).toEqual(['create pods/exec']);
});
