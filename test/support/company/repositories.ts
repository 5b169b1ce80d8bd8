import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { debOf } from '../../../src/egress/packages.ts';

export const FILES = 'www.example.org/files';

/** Puts repositories for apt, dnf and npm on the mock internet, below `FILES`. */
export function publishRepositories(folder) {
  const write = (name, content) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  };
  const deb = debOf({ name: 'greeter', version: '1', install: 'echo from apt >/greeting', remove: 'true' });
  const fields = {
    Package: 'greeter',
    Version: '1-1',
    Architecture: 'all',
    Filename: 'greeter.deb',
    Size: deb.length,
    SHA256: hash('sha256', deb),
  };
  write('files/apt/greeter.deb', deb);
  write(
    'files/apt/Packages',
    Object.entries(fields)
      .map(([name, value]) => `${name}: ${value}\n`)
      .join(''),
  );

  mkdirSync(join(folder, 'files/dnf'));
  execFileSync('createrepo_c', [join(folder, 'files/dnf')]);

  const manifest = { name: 'node-linux-x64', version: '0.0.1' };
  write('package/package.json', JSON.stringify(manifest));
  write('package/bin/node', 'from npm\n');
  write('files/node.tgz', execFileSync('tar', ['-czC', folder, 'package']));
  const versions = { '0.0.1': { ...manifest, dist: { tarball: `https://${FILES}/node.tgz` } } };
  write('files/npm/node-linux-x64', JSON.stringify({ name: manifest.name, versions }));
}
