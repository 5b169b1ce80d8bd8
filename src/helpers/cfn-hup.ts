import { resolve } from 'node:path';
import { messageOf } from '../lib/host-error.ts';
import { CloudFormation } from './aws/cloudformation.ts';
import { warnerFor } from './common/events.ts';
import { Failure } from './common/failure.ts';
import { log } from './common/log.ts';
import { printError, start } from './common/program.ts';
import { detach, isDetached, serve } from './hup/daemon.ts';
import { readHooks } from './hup/hooks.ts';
import { Poller } from './hup/poller.ts';
import { daemonSettings, readSettings } from './hup/settings.ts';

log.path = '/var/log/cfn-hup.log';

start({
  name: 'cfn-hup',
  options: {
    config: { short: 'c', value: 'DIRECTORY', help: 'Where cfn-hup.conf and the hooks are (default: /etc/cfn)' },
    'no-daemon': { help: 'Poll once and exit' },
    verbose: { short: 'v', help: 'Log in detail' },
  },
  async run({ options }) {
    try {
      await run(
        resolve(options.config ?? '/etc/cfn'),
        options.verbose !== undefined,
        options['no-daemon'] !== undefined,
      );
    } catch (error) {
      log.error(`Error: ${messageOf(error)}`);
      throw new Failure(`Error: ${messageOf(error)}`, error instanceof Failure ? error : {});
    }
  },
});

async function run(directory: string, verbose: boolean, once: boolean): Promise<void> {
  // The launcher has given the same warnings already.
  const warner = isDetached ? { tolerate: () => {}, ignore: () => {} } : warnerFor();
  const settings = readSettings(directory, warner);
  log.verbose = verbose || settings.verbose;
  const hooks = readHooks(directory, warner);
  const client = new CloudFormation(settings.connection);
  if (once) return new Poller(client, settings.stack, hooks).poll();
  let daemon: () => Promise<never>;
  try {
    const [poller, schedule] = [new Poller(client, settings.stack, hooks), daemonSettings(settings)];
    daemon = () => serve(() => poller.poll(), schedule);
  } catch (error) {
    // AWS's launcher has exited with 0 by the time its daemon meets these errors, and user data carries on.
    const message = `cfn-hup stops at once, as on AWS: ${messageOf(error)}`;
    warner.ignore(message);
    return printError(message, error instanceof Failure ? error.hint : undefined);
  }
  // Service managers run it as a child of PID 1, and expect it to stay.
  if (isDetached || process.ppid === 1) return daemon();
  return detach(process.argv.slice(2));
}
