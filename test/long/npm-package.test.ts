import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { pack } from '../support/package.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

// The tarball, unpacked beside its declared dependencies alone. `npm run test:install` has npm install it.

const CONSUMER = `import { DeploymentError, type Stack, startServer } from 'stackyard';
export async function heading(): Promise<string | number | null | undefined> {
  const server = await startServer({ egress: 'none' });
  try {
    const stack: Stack = await server.deploy('web.yaml', { parameters: { Count: 2 } });
    // @ts-expect-error The types are really there.
    stack.exec('Server');
    return (await stack.exec('Server', 'hostname')).stdout;
  } catch (error) {
    return error instanceof DeploymentError ? error.diagnosis[0]?.line : undefined;
  }
}
`;

const yard = scratchStackyard({ STACKYARD_NO_BOOT: '1' });
const modules = join(yard.folder, 'node_modules');
const unpacked = join(modules, 'stackyard');

beforeAll(() => {
  mkdirSync(unpacked, { recursive: true });
  execFileSync('tar', ['-xzf', pack(yard.folder), '--strip-components=1', '-C', unpacked]);
  const { dependencies } = JSON.parse(readFileSync(join(unpacked, 'package.json'), 'utf8'));
  for (const name of Object.keys(dependencies)) symlinkSync(installedPath(`node_modules/${name}`), join(modules, name));
});
afterAll(() => yard.dispose());

test('it has every file of the images, and the same ones can be run', () => {
  const listing = (folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map(
      (name) => `${name} ${statSync(join(folder, name)).mode & 0o100}`,
    );
  expect(new Set(listing(join(unpacked, 'images')))).toEqual(new Set(listing(installedPath('images'))));
});

test('it carries the licences of the libraries and the data that are built into it', () => {
  const notices = readFileSync(join(unpacked, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8');
  for (const name of ['commander', 'react', 'yauzl', 'dns2', '@kubernetes/client-node', '@aws-cdk/aws-service-spec'])
    expect(notices).toMatch(new RegExp(`^=== ${name} \\d.* ===\n\n(?!===)`, 'm'));
  expect(notices).not.toContain('=== vitest ');
});

test('its command finds the example and deploys it', async () => {
  const script = '"$0" up "$("$0" examples)/web-server.yaml" --json';
  const result = await run('sh', ['-c', script, join(unpacked, 'bin/stackyard')], { env: yard.env, cwd: yard.folder });
  expect(JSON.parse(result.stdout), result.stderr).toMatchObject({ status: 'CREATE_COMPLETE' });
});

test("its types hold in a strict project of either module system, without Node's types or the browser's", async () => {
  const files = ['consumer.mts', 'consumer.cts'].map((name) => yard.write(name, CONSUMER));
  const strict = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true };
  yard.write('tsconfig.json', { files, compilerOptions: { ...strict, module: 'node16', lib: ['es2020'], types: [] } });
  const result = await run(installedPath('node_modules/.bin/tsc'), ['-p', yard.folder]);
  expect(result).toMatchObject({ code: 0, stdout: '' });
});
