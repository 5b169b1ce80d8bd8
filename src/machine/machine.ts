import type { ChildProcess } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { PUBLIC_RANGE } from '../lib/addresses.ts';
import { messageOf } from '../lib/host-error.ts';
import { type MachineSettings, POWER_OFF_SIGNAL, REBOOT_EXIT_CODE } from '../protocol/machine.ts';
import { Agent } from './agent.ts';
import { serveCommands } from './commands.ts';
import { BOOTS_OUR_KERNEL, type Hardware, startQemu } from './hardware.ts';
import { bridgeLinks, type Link, portMirror, serveDhcp } from './network.ts';
import { Volumes } from './volumes.ts';

/** What the container ends with when its runtime stops it, as a container guest does. */
const POWER_CUT_EXIT_CODE = 143;
const CONSOLE_PAUSE_MS = 100;

/** Runs the machine for one boot. The container ends with it, and its status says how, as a container guest's does. */
export async function runMachine(settings: MachineSettings): Promise<void> {
  // A console that does not begin so has lost its beginning.
  console.log('Stackyard is booting this guest.');
  mkdirSync('/run/machine', { recursive: true });
  let exitCode: number | undefined;
  let powerOff: () => void = () => process.exit(exitCode);
  const onSignal = (code: number) => (): void => {
    exitCode ??= code;
    powerOff();
  };
  process.on(POWER_OFF_SIGNAL, onSignal(0)).on('SIGPWR', onSignal(POWER_CUT_EXIT_CODE));

  const link = await bridgeLinks();
  if (!BOOTS_OUR_KERNEL) await serveDhcp(link, settings.hostname, settings.domain);
  const watch = (qemu: ChildProcess): void => {
    void copyConsole(qemu.stdout!).then(() => process.exit(exitCode ?? 1));
  };
  const hardware = await startQemu(settings, link.mac, watch);
  const { monitor } = hardware;
  // A kernel that resets before it has started anything would do so for ever. A user's system may mean to.
  let mayReboot = !BOOTS_OUR_KERNEL;
  monitor.on('SHUTDOWN', ({ reason }) => {
    if (reason === 'guest-reset' && mayReboot) exitCode ??= REBOOT_EXIT_CODE;
    if (reason === 'guest-shutdown') exitCode ??= 0;
  });
  // Nothing of ours asks QEMU to pause. It does so, for good, after an error of KVM's.
  monitor.on('STOP', () => void monitor.execute('quit'));
  const volumes = new Volumes(monitor);
  await volumes.plug();
  if (!hardware.isRestored) await monitor.execute('cont');

  const agent = new Agent(hardware.port).on('ports', portMirror());
  volumes.serve(agent);
  await agent.loaded;
  mayReboot = true;
  powerOff = () => {
    // The server repeats its signal, which would only slow the shutdown down.
    powerOff = () => {};
    // The button serves if the agent cannot run. What is synced outlasts a shutdown that hangs.
    void monitor.execute('system_powerdown');
    agent.run('kill -RTMIN+4 1; sync').catch(() => {});
  };
  const complain = (error: unknown): void => console.log(`Stackyard could not set this guest up: ${messageOf(error)}`);
  await giveIdentity(agent, settings, link, hardware).catch(complain);
  await volumes.name(agent).catch(complain);
  agent.release();
  serveCommands(agent);
}

/** A serial port gives single bytes, and the container runtime's log would spend a line on each. */
async function copyConsole(serial: Readable): Promise<void> {
  for await (const chunk of serial) {
    process.stdout.write(chunk as Buffer);
    await sleep(CONSOLE_PAUSE_MS);
  }
  // QEMU's last event is read meanwhile.
  await sleep(CONSOLE_PAUSE_MS);
}

function giveIdentity(agent: Agent, settings: MachineSettings, link: Link, hardware: Hardware): Promise<void> {
  const flag = (isSet: boolean): string => (isSet ? 'yes' : '');
  return agent.run(readFileSync('/opt/machine/identity.sh', 'utf8'), {
    STACKYARD_GUEST: settings.instanceId,
    STACKYARD_HOSTNAME: settings.hostname,
    STACKYARD_DOMAIN: settings.domain,
    STACKYARD_CA: Buffer.from(settings.caCertificate).toString('base64'),
    MEMORY_MIB: String(hardware.memoryMiB),
    ADDRESS: link.cidr ?? link.address,
    MAC: link.mac,
    GATEWAY: link.gateway,
    PUBLIC_RANGE,
    BOOTS_OUR_KERNEL: flag(BOOTS_OUR_KERNEL),
    IS_RESTORED: flag(hardware.isRestored),
  });
}
