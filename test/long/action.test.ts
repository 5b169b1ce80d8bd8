import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { installedPath } from '../../src/lib/installed-path.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

const read = (path) => readFileSync(installedPath(path), 'utf8');
const action = parse(read('action.yml'));

let yard;
beforeEach(() => {
  yard = scratchStackyard();
});
afterEach(() => yard.dispose());

const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: yard.folder });

/** Debian does not have actionlint. */
function actionlint() {
  const prefix = installedPath('node_modules/.cache/actionlint');
  const program = join(prefix, 'bin/actionlint');
  if (!existsSync(program))
    execFileSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', 'actionlint']);
  return program;
}

test('actionlint accepts the action, its steps and the workflows', async () => {
  git('init', '-q');
  yard.write('node_modules/stackyard/action.yml', read('action.yml'));
  yard.write('.github/workflows/example.yaml', read('examples/ci/github-actions.yaml'));
  for (const name of readdirSync(installedPath('.github/workflows'))) {
    yard.write(`.github/workflows/${name}`, read(`.github/workflows/${name}`));
  }
  // actionlint reads only the inputs and outputs of an action, so its steps are given to it as a workflow.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
  const job = {
    'runs-on': 'ubuntu-latest',
    outputs: { summary: action.outputs.summary.value },
    steps: action.runs.steps,
  };
  yard.write('.github/workflows/steps.yaml', stringify({ on: { workflow_call: { inputs } }, jobs: { job } }));
  expect(await run(actionlint(), [], { cwd: yard.folder })).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(action.runs.steps.filter((step) => step.run?.includes('${{'))).toEqual([]);
  expect(JSON.parse(read('package.json')).files).toContain('action.yml');
});

test('its script fetches the base of a shallow clone, takes its inputs as text, and publishes the summary', async () => {
  const name = 'my $(touch ran) "queue" *.yaml';
  const queue = (QueueName) => ({ Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { QueueName } } } });
  const base = 'base;touch$IFS"ran"';
  yard.write(`origin/${name}`, queue('one'));
  git('-C', 'origin', 'init', '-q', '-b', base);
  git('-C', 'origin', 'add', '.');
  git('-C', 'origin', 'commit', '-qm', 'First');
  git('-C', 'origin', 'checkout', '-qb', 'change');
  yard.write(`origin/${name}`, queue('two'));
  yard.write(`origin/${name.replace('.yaml', '.test.yaml')}`, 'outputs: {Absent: x}');
  git('-C', 'origin', 'add', '.');
  git('-C', 'origin', 'commit', '-qm', 'Second');
  git('clone', '-q', '--depth=1', `file://${yard.folder}/origin`, 'clone');
  const cwd = join(yard.folder, 'clone');
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(installedPath('bin/stackyard'), join(cwd, 'node_modules/.bin/stackyard'));

  const step = action.runs.steps.find(({ id }) => id === 'test');
  const inputs = {
    templates: `\n ${name} \r\n`,
    from: base,
    options: '--no-boot\n--region=eu-west-1\n',
    egress: 'none',
  };
  const variables = Object.entries(step.env).map(([key, value]) => [key, inputs[/inputs\.(\w+)/.exec(value)[1]]]);
  const files = { GITHUB_OUTPUT: yard.write('output', ''), GITHUB_STEP_SUMMARY: yard.write('summary', '') };
  const env = { ...yard.env, ...Object.fromEntries(variables), ...files, RUNNER_TEMP: yard.folder };
  const { code, stdout, stderr } = await run('bash', ['-eo', 'pipefail', '-c', step.run], { cwd, env });
  expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
  expect(stdout).toMatch(/^::stop-commands::([\w-]{36})\n.*0 passed, 1 failed.*\n::\1::\n$/s);
  const summary = readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8');
  expect(summary).toMatch(/no output Absent.*Replaced Queue/s);
  expect(readFileSync(readFileSync(files.GITHUB_OUTPUT, 'utf8').trim().replace('summary=', ''), 'utf8')).toBe(summary);
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});
