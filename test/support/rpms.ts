import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Makes a yum repository in `folder`, and returns its path. Each package has a `name`, and may have further `tags`,
 * `files` by path, and a `post` scriptlet.
 */
export function buildRepository(folder, packages) {
  const root = join(folder, 'contents');
  const sections = packages.map(({ name, tags = '', files = {}, post }) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(join(root, path, '..'), { recursive: true });
      writeFileSync(join(root, path), content, { mode: 0o755 });
    }
    const scriptlet = post ? `%post -n ${name}\n${post}` : '';
    const list = Object.keys(files).join('\n');
    return `%package -n ${name}\nSummary: none\nAutoReqProv: no\n${tags}\n%description -n ${name}\n${scriptlet}\n%files -n ${name}\n${list}`;
  });
  mkdirSync(root, { recursive: true });
  const head = `Name: all\nVersion: 1.0\nRelease: 1\nSummary: none\nLicense: none\n%description\n%install\ncp -a ${root}/. %{buildroot}`;
  writeFileSync(join(folder, 'spec'), [head, ...sections, ''].join('\n'));
  const repository = join(folder, 'repository');
  const macros = [
    `_topdir ${join(folder, 'build')}`,
    `_rpmdir ${repository}`,
    '_build_name_fmt %%{NAME}.rpm',
    '__os_install_post %{nil}',
    '_build_id_links none',
  ];
  execFileSync('rpmbuild', ['-bb', ...macros.flatMap((macro) => ['--define', macro]), join(folder, 'spec')], {
    stdio: 'pipe',
  });
  execFileSync('createrepo_c', ['--no-database', repository], { stdio: 'pipe' });
  return repository;
}
