import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { AS_NOBODY, engineForNobody, NOBODY } from '../support/nobody.ts';
import { pack } from '../support/package.ts';
import { run } from '../support/stackyard.ts';

/** What the installations share, in a folder that anybody may read: the package's two sources, and each Node.js. */
export function openShelf() {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-install-'));
  chmodSync(folder, 0o755);
  const repository = join(folder, 'stackyard.git');
  execFileSync('git', ['clone', '--quiet', '--bare', '--no-hardlinks', installedPath(''), repository]);
  return {
    folder,
    sources: { tarball: pack(folder), git: `git+file://${repository}` },
    nodes: { 20: nodeFolder(20, folder), 24: nodeFolder(24, folder) },
    close: () => rmSync(folder, { recursive: true }),
  };
}

/** The folder of that version's `node` and `npm`. */
function nodeFolder(major, folder) {
  const given = process.env[`STACKYARD_TEST_NODE_${major}`];
  if (given) return dirname(resolve(given));
  if (parseInt(process.versions.node) === major) return dirname(process.execPath);
  const prefix = join(folder, `node-${major}`);
  const script = `command -v micromamba >/dev/null || { echo "$0" >&2; exit 1; }; exec micromamba "$@"`;
  const cure = `Install micromamba, or set STACKYARD_TEST_NODE_${major} to the path of a Node.js ${major}.`;
  execFileSync('sh', ['-c', script, cure, 'create', '-qy', '-p', prefix, '-c', 'conda-forge', `nodejs=${major}`]);
  return join(prefix, 'bin');
}

/** A user with an empty home, who has set nothing of Stackyard's but its port and egress. It lasts for one test. */
export async function newUser(shelf, { name, node }) {
  const home = mkdtempSync(join(shelf.folder, `${name}-`));
  const project = join(home, 'project');
  const engine = name === 'root' ? undefined : await engineForNobody(home);
  const inherited = Object.entries(process.env).filter(
    ([key]) => !/^(npm_|XDG_|STACKYARD_|NODE_(ENV|PATH))/i.test(key),
  );
  const env = {
    ...Object.fromEntries(inherited),
    HOME: home,
    PATH: [join(home, 'bin'), shelf.nodes[node], '/usr/sbin:/usr/bin:/sbin:/bin'].join(':'),
    // One cache for each user, so that the development packages are downloaded once.
    npm_config_cache: join(shelf.folder, `npm-cache-${name}`),
    npm_config_registry: execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim(),
    STACKYARD_PORT: '0',
    STACKYARD_EGRESS: 'packages',
    ...(engine && { DOCKER_HOST: engine.address }),
  };
  for (const path of [project, env.npm_config_cache]) {
    mkdirSync(path, { recursive: true });
    if (engine) execFileSync('chown', [`${NOBODY}:${NOBODY}`, path]);
  }

  const attempt = (script) => {
    const [program, ...args] = [...(engine ? AS_NOBODY : []), 'sh', '-ec', script];
    return run(program, args, { env, cwd: project });
  };
  /** Gives what the script prints, and fails the test if it fails. */
  const sh = async (script) => {
    const { code, stdout, stderr } = await attempt(script);
    expect(code, `${script}\n${stdout}${stderr}`).toBe(0);
    return stdout.trim();
  };
  onTestFinished(() => engine?.close());
  // Git reads no repository of another user's unless it is told to.
  await sh(`git config --global safe.directory ${shelf.folder}/stackyard.git`);
  expect(await sh('node --version')).toMatch(`v${node}.`);
  return { home, project, env, attempt, sh };
}
