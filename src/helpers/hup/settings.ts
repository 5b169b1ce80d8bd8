import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ConnectionOptions } from '../aws/connection-options.ts';
import type { Warner } from '../common/events.ts';
import { Failure } from '../common/failure.ts';
import { readText } from '../common/files.ts';
import { Ini } from './ini.ts';

export interface Settings {
  stack: string;
  connection: ConnectionOptions;
  verbose: boolean;
  /** The interval and the umask stay as they are written, because only the daemon reads them. */
  interval: string;
  umask: string;
}

export function readSettings(directory: string, warner: Warner): Settings {
  const file = join(directory, 'cfn-hup.conf');
  if (!existsSync(file)) throw new Failure(`Could not find main configuration at ${file}`);
  const ini = new Ini(warner.tolerate);
  ini.add(readText(file), file);
  const get = (key: string): string | undefined => ini.get('main', key);
  const stack = ini.sections.includes('main') && get('stack');
  if (!stack) throw new Failure(`[main] section of ${file} must contain stack option`);
  const verbose = get('verbose') ?? 'false';
  if (!/^(1|yes|true|on|0|no|false|off)$/i.test(verbose))
    throw new Failure(`verbose in ${file} must be true or false, not ${verbose}`);
  const role = get('role');
  return {
    stack,
    // Here the role wins over the file; on the command line it is the other way round.
    connection: {
      region: get('region'),
      url: get('url'),
      role,
      'credential-file': role ? undefined : get('credential-file'),
    },
    verbose: /^(1|yes|true|on)$/i.test(verbose),
    interval: get('interval') ?? '15',
    umask: get('umask') ?? '022',
  };
}

export function daemonSettings({ interval, umask }: Settings): { minutes: number; umask: number } {
  if (!/^\+?0*[1-9]\d*$/.test(interval))
    throw new Failure(`interval must be a whole number of minutes, at least 1, not ${interval}`);
  if (!/^(0o)?0*[0-7]{1,3}$/.test(umask)) throw new Failure(`umask must be octal, such as 022, not ${umask}`);
  return { minutes: Number(interval), umask: Number.parseInt(umask.replace('o', ''), 8) };
}
