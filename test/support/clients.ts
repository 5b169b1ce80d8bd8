import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { run } from './stackyard.ts';

/** Copies an example to the working folder, since its tools write beside it, and gives the copy's path. */
export function copyExample(yard, name) {
  const folder = join(yard.folder, name);
  const filter = (path) => !['node_modules', 'cdk.out'].includes(basename(path));
  cpSync(installedPath(`examples/${name}`), folder, { recursive: true, filter });
  return folder;
}

/** Runs a client behind a proxy that forwards nothing, and fails if it calls any host but Stackyard's. */
export async function runConfined(program, args, { env, cwd }) {
  const strays = [];
  const proxy = createServer(refuse).on('connect', refuse).listen(0, '127.0.0.1');
  function refuse(request) {
    strays.push(request.url);
    request.socket.destroy();
  }
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  const url = `http://127.0.0.1:${proxy.address().port}`;
  const routes = { http_proxy: url, https_proxy: url, HTTPS_PROXY: url, no_proxy: '127.0.0.1', NO_PROXY: '127.0.0.1' };
  const result = await run(program, args, { cwd, env: { ...env, ...routes } });
  expect(strays).toEqual([]);
  return result;
}

/** What an AWS CLI command that must succeed prints, parsed. */
export async function awsJson(yard, ...args) {
  const { code, stdout, stderr } = await yard.aws(...args, '--output', 'json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
