import { log } from '../../common/log.ts';
import { isHttpUrl } from '../../http/request.ts';
import { Tool } from '../../process/tool.ts';
import { eachVersion, type Installer, logInstalled } from './manager.ts';

export const installPython: Installer = async (packages) => {
  const specs = eachVersion(packages).map(({ name, version }) => {
    if (!version) return name;
    return isHttpUrl(version) ? version : `${name}==${version}`;
  });
  await new Tool(['pip3', 'install']).require('Could not successfully install python packages', ...specs);
  return logInstalled(
    'pip3',
    packages.map(({ name }) => name),
  );
};

export const installGems: Installer = async (packages) => {
  const gem = new Tool(['gem']);
  const changed: string[] = [];
  for (const { name, version } of eachVersion(packages)) {
    if (await gem.succeeds('list', '-i', `^${name}$`, ...(version ? ['-v', version] : []))) continue;
    const label = version ? `${name}-${version}` : name;
    await gem.require(
      `Failed to install gem: ${label}`,
      'install',
      '-b',
      '--no-document',
      name,
      ...(version ? ['-v', `= ${version}`] : []),
    );
    log.info(`Gem installed: ${label}`);
    changed.push(name);
  }
  return changed;
};
