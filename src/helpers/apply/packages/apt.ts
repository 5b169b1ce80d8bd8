import { Failure } from '../../common/failure.ts';
import { Tool } from '../../process/tool.ts';
import { eachVersion, type Installer, logInstalled, runLocking } from './manager.ts';

const aptCache = new Tool(['apt-cache', '-q']);
const dpkgQuery = new Tool(['dpkg-query', '-f', '${Status}|${Package}=${Version}', '-W'], { stdoutOnly: true });

export const installApt: Installer = async (packages, warner) => {
  await runLocking(aptCache, ['gencaches'], 'Could not create apt cache', warner);
  const changed = new Set<string>();
  const specs: string[] = [];
  for (const { name, version } of eachVersion(packages)) {
    const spec = version ? `${name}=${version}` : name;
    if (await isInstalled(name, spec)) continue;
    if (!(await aptCache.succeeds('show', spec))) {
      const hint = 'cfn-init does not run apt-get update; if the name is right, run that first.';
      throw new Failure(`APT does not have ${spec} available for installation`, { hint });
    }
    changed.add(name);
    specs.push(spec);
  }
  if (specs.length > 0) {
    const aptGet = new Tool(['apt-get', '-q', '-y'], { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } });
    await runLocking(aptGet, ['install', ...specs], 'Could not successfully install apt packages', warner);
  }
  return logInstalled('APT', [...changed]);
};

/** A version is a prefix, as in AWS's script: 1.23 satisfies 1.2. */
async function isInstalled(name: string, spec: string): Promise<boolean> {
  const { status, output } = await dpkgQuery.run(name);
  const [state = '', found = ''] = output.split('|');
  return status === 0 && state.endsWith(' installed') && found.startsWith(spec);
}
