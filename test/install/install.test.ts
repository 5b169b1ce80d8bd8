import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { example } from '../support/examples.ts';
import { startStackyard } from '../support/stackyard.ts';
import { newUser, openShelf } from './machine.ts';

// Every source, Node.js and user. Each of those meets both scopes.
const MATRIX = ['tarball', 'git'].flatMap((source, a) =>
  [20, 24].flatMap((node, b) =>
    ['root', 'nobody'].map((name, c) => ({ source, node, name, scope: (a + b + c) % 2 ? 'global' : 'local' })),
  ),
);

let shelf;
beforeAll(async () => {
  shelf = openShelf();
  // The checkout's own images, which no installation may need to build again.
  const yard = await startStackyard();
  const { code, stderr } = await yard.up(example('web-server.yaml')).finally(() => yard.dispose());
  expect(code, stderr).toBe(0);
});
afterAll(() => shelf?.close());

async function expectExampleToBoot(user, stackyard) {
  onTestFinished(() => user.attempt(`${stackyard} down web-server || true; ${stackyard} stop`));
  const { urls } = JSON.parse(await user.sh(`${stackyard} up "$(${stackyard} examples)/web-server.yaml" --json`));
  expect(await (await fetch(urls.WebsiteURL)).text()).toContain('<h1>Hello from Stackyard</h1>');
  expect((await fetch(await user.sh(`${stackyard} console --print`))).status).toBe(200);
  expect(readFileSync(join(user.home, '.local/share/stackyard/server.log'), 'utf8')).not.toContain('Built ');
}

test.for(MATRIX)('from $source, on Node $node, as $name, $scope', async ({ source, scope, ...who }) => {
  const user = await newUser(shelf, who);
  if (scope === 'local') {
    await user.sh(`npm init -y && npm install --save-dev ${shelf.sources[source]}`);
    return expectExampleToBoot(user, 'npx --no -- stackyard');
  }
  await user.sh(`npm install --global --prefix "$HOME" ${shelf.sources[source]}`);
  expect(readdirSync(join(user.home, 'bin'))).toEqual(['stackyard']);
  expect(readdirSync(join(user.home, 'lib/node_modules/stackyard/node_modules'))).not.toContain('esbuild');
  await expectExampleToBoot(user, 'stackyard');
});

test('from a read-only folder with a space and an accent in its name, with no engine and then with one', async () => {
  const user = await newUser(shelf, { name: 'nobody', node: 20 });
  const prefix = join(shelf.folder, 'opt é');
  await user.sh(`npm install --global --prefix "$HOME/staged" ${shelf.sources.tarball}`);
  execFileSync('sh', ['-ec', 'mv "$0/staged" "$1"; chown -hR 0:0 "$1"; chmod -R a-w "$1"', user.home, prefix]);
  const stackyard = `"${prefix}/bin/stackyard"`;

  const nodeAlone = `mkdir only && ln -s "$(command -v node)" only && unset DOCKER_HOST && PATH=$PWD/only`;
  expect(
    await user.attempt(`${nodeAlone} && ${stackyard} up "$(${stackyard} examples)/web-server.yaml"`),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^stackyard: (No container runtime was found|You have no permission).*Podman.*\n$/),
  });
  await expectExampleToBoot(user, stackyard);
});

test.for([
  { runner: 'jest', version: 30, node: 20 },
  { runner: 'jest', version: 29, node: 24 },
  { runner: 'vitest', version: 4, node: 24 },
])('the example for $runner passes under version $version, on Node $node', async ({ runner, version, node }) => {
  const user = await newUser(shelf, { name: 'nobody', node });
  await user.sh(`npm init -y && npm install --save-dev ${runner}@${version} ${shelf.sources.tarball}`);
  await user.sh('cp -R "$(npx --no -- stackyard examples)" . && mkdir "$HOME/temporary"');
  const printed = await user.sh(`CI=1 NO_COLOR=1 TMPDIR=$HOME/temporary npx --no -- ${runner} examples/${runner} 2>&1`);
  expect(printed).toMatch(/Tests:? +2 passed/);
  expect(printed).not.toContain('did not exit');
  expect(readdirSync(join(user.home, 'temporary')).filter((name) => name.startsWith('stackyard'))).toEqual([]);
});
