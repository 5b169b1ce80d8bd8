import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installedPath } from '../../src/lib/installed-path.ts';

/** `npm pack` of what is built. It packs a copy with no scripts, as a build would pull `dist/` from under other tests. */
export function pack(folder) {
  const copy = join(folder, 'copy');
  const manifest = JSON.parse(readFileSync(installedPath('package.json'), 'utf8'));
  const filter = (path) => !path.endsWith('/node_modules');
  for (const name of [...manifest.files, 'README.md', 'LICENSE'].filter((each) => !each.startsWith('!')))
    cpSync(installedPath(name), join(copy, name), { recursive: true, filter });
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  return join(folder, execFileSync('npm', ['pack', '--silent', copy], { cwd: folder, encoding: 'utf8' }).trim());
}
