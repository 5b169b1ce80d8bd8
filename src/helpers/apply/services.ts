import { existsSync } from 'node:fs';
import type { ServiceAction } from '../../init/model.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import { Tool } from '../process/tool.ts';
import type { StepContext } from './context.ts';

const SYSTEMCTL = '/usr/bin/systemctl';

interface Service {
  setEnabled(verb: 'enable' | 'disable'): Promise<void>;
  isRunning(): Promise<boolean>;
  control(verb: 'start' | 'stop'): Promise<void>;
  restart(): Promise<void>;
}

export async function applyService(action: ServiceAction, context: StepContext): Promise<boolean> {
  const { name, enabled, ensureRunning, triggers } = action;
  const service = action.manager === 'systemd' ? systemdService(name) : sysvinitService(name, context);
  if (enabled !== undefined) await service.setEnabled(enabled ? 'enable' : 'disable');
  if ([...triggers].some(([kind, names]) => [...names].some((item) => context.changes.get(kind)?.has(item)))) {
    log.debug(`Restarting ${name} due to change detected in dependency`);
    await service.restart();
  } else if (ensureRunning !== undefined && ensureRunning !== (await service.isRunning())) {
    await service.control(ensureRunning ? 'start' : 'stop');
    log.info(`${ensureRunning ? 'Started' : 'Stopped'} ${name} successfully`);
  } else {
    log.debug(`No need to modify running state of service ${name}`);
  }
  return true;
}

function systemdService(name: string): Service {
  const systemctl = new Tool([SYSTEMCTL], { logged: true });
  return {
    async setEnabled(verb) {
      await systemctl.require(`Could not ${verb} service ${name}`, verb, name);
      log.info(`${verb} service ${name}`);
    },
    isRunning: () => systemctl.succeeds('is-active', name),
    control: (verb) => systemctl.require(`Could not ${verb} ${name}`, verb, name),
    async restart() {
      await systemctl.require(`Could not restart ${name}`, 'daemon-reload');
      await systemctl.require(`Could not restart ${name}`, 'reload-or-restart', name);
    },
  };
}

function sysvinitService(name: string, context: StepContext): Service {
  const script = (): Tool => {
    const candidates = [['/sbin/service', name], ['/usr/sbin/service', name], [`/etc/init.d/${name}`]];
    const found = candidates.find(([program = '']) => existsSync(program));
    if (!found) throw new Failure(`Could not control ${name}: there is no service program and no /etc/init.d/${name}`);
    return new Tool(found);
  };
  return {
    async setEnabled(verb) {
      const chkconfig = ['/sbin/chkconfig', name, verb === 'enable' ? 'on' : 'off'];
      const line = [chkconfig, ['/usr/sbin/update-rc.d', name, verb]].find(([program = '']) => existsSync(program));
      if (!line) {
        log.error(`Could not ${verb} service ${name}`);
        return context.ignore(`Without chkconfig or update-rc.d, ${name} is not ${verb}d, as on AWS. Use systemd.`);
      }
      await new Tool(line).require(`Could not ${verb} service ${name}`);
      log.info(`${verb}d service ${name}`);
    },
    isRunning: () => script().succeeds('status'),
    control: (verb) => script().require(`Could not ${verb} ${name}`, verb),
    async restart() {
      await script().require(`Could not restart ${name}`, 'restart');
      log.info(`Restarted ${name} successfully`);
    },
  };
}
