import { log } from '../../common/log.ts';
import { Tool } from '../../process/tool.ts';
import { eachVersion, type Installer, runLocking } from './manager.ts';

const rpm = new Tool(['rpm']);

/** Asks rpm about installed packages (`-qa`) or a package file (`-qp`). */
export async function queryRpm(
  mode: '-qa' | '-qp',
  subject: string,
): Promise<{ name: string; version: string } | undefined> {
  const query = new Tool(['rpm', mode, '--queryformat', '%{NAME}|%{VERSION}-%{RELEASE}', '--nosignature'], {
    stdoutOnly: true,
  });
  const { status, output } = await query.run(subject);
  const [name, version] = output.trim().split('|');
  return status === 0 && name && version ? { name, version } : undefined;
}

export const installRpm: Installer = async (packages, warner) => {
  const changed: string[] = [];
  const locations: string[] = [];
  for (const { name, version: location } of eachVersion(packages)) {
    const found = location && (await queryRpm('-qp', location));
    if (!found) {
      warner.ignore(`rpm could not read ${location ?? name}, so ${name} is skipped and the build goes on, as on AWS.`);
    } else if (await rpm.succeeds('-q', '--quiet', `${found.name}-${found.version}`)) {
      log.debug(`Skipping RPM at ${location} as it is already installed`);
    } else {
      changed.push(name);
      locations.push(location);
    }
  }
  if (locations.length > 0) {
    await runLocking(
      rpm,
      ['-U', '--quiet', '--nosignature', '--replacepkgs', ...locations],
      'Could not successfully install rpm packages',
      warner,
    );
  }
  return changed;
};
