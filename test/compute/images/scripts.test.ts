import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

test("the images' shell scripts pass ShellCheck", () => {
  const scripts = readdirSync('images', { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => /^(#!\/bin\/(ba)?sh|# shellcheck shell)/.test(readFileSync(path, 'utf8')));
  const flags = ['--external-sources', '--source-path=SCRIPTDIR', '--format=gcc'];
  expect(spawnSync('shellcheck', [...flags, ...scripts], { encoding: 'utf8' })).toMatchObject({
    stdout: '',
    status: 0,
  });
});
