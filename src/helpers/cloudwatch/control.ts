// amazon-cloudwatch-agent-ctl.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../../lib/host-error.ts';
import { identityDocument } from '../aws/imds.ts';
import { Failure } from '../common/failure.ts';
import { agentProxies, call } from './api.ts';
import { AGENT, configurationOf, currentFiles, FOLDER, MAIN_FILE } from './configuration.ts';
import { memberAt } from './refusals.ts';
import { warn } from './warn.ts';

const NAME = 'amazon-cloudwatch-agent';
/** The real agent's translated configuration. That it exists is what "configured" means. */
const TRANSLATED = `${AGENT}/etc/${NAME}.toml`;
const MODES = /^(ec2|onPremise|onPrem|auto)$/;
const USAGE = `usage: ${NAME}-ctl -a stop|start|status|fetch-config|append-config|remove-config|set-log-level
  [-m ec2|onPremise|auto] [-c default|all|ssm:NAME|file:PATH] [-s] [-l INFO|DEBUG|WARN|ERROR|OFF]`;
const DEFAULT = {
  agent: { run_as_user: 'cwagent' },
  metrics: { metrics_collected: { mem: { measurement: ['mem_used_percent'] } } },
};

const say = (line: string): void => void process.stdout.write(`${line}\n`);

export async function control(args: string[]): Promise<void> {
  const valued = { type: 'string' } as const;
  const { values } = parseArgs({ args, strict: false, options: { a: valued, c: valued, m: valued, l: valued } });
  const [action, location, mode] = [String(values.a ?? ''), String(values.c || 'default'), String(values.m ?? 'ec2')];
  if (values.h) return say(USAGE);
  if (!MODES.test(mode)) throw new Failure(`Invalid mode: ${mode}\n${USAGE}`);
  if (action === 'status') return say(JSON.stringify(status(), undefined, 2));
  if (action === 'stop') return stop();
  if (action === 'start') return start();
  if (action === 'set-log-level') {
    if (!/^(INFO|DEBUG|WARN|ERROR|OFF)$/.test(String(values.l))) throw new Failure(`Invalid log level\n${USAGE}`);
    return say(`Set CWAGENT_LOG_LEVEL to ${values.l}`);
  }
  if (!/^(fetch|append|remove)-config$/.test(action)) throw new Failure(`Invalid action: ${action}\n${USAGE}`);
  await configure(action, location);
  if (!values.s) return;
  stop();
  await start();
}

function systemctl(...args: string[]): string {
  const { status, stdout, stderr } = spawnSync('systemctl', [...args, `${NAME}.service`], { encoding: 'utf8' });
  if (status !== 0) throw new Failure(stderr.trim());
  return stdout.trim();
}

const property = (name: string): string => systemctl('show', '--value', '--property', name);
const isRunning = (): boolean => property('ActiveState') === 'active';

function status(): Record<string, string> {
  const running = isRunning();
  const startedAt = running ? new Date(property('ActiveEnterTimestamp')).toJSON() : '';
  return {
    status: running ? 'running' : 'stopped',
    starttime: startedAt?.replace('.000Z', '+00:00') ?? '',
    configstatus: existsSync(TRANSLATED) ? 'configured' : 'not configured',
    version: readFileSync(`${AGENT}/bin/CWAGENT_VERSION`, 'utf8').trim(),
  };
}

function stop(): void {
  if (isRunning()) systemctl('stop');
  else say(`${NAME} has already been stopped`);
}

async function start(): Promise<void> {
  if (isRunning()) return say(`${NAME} has already been started`);
  if (!existsSync(TRANSLATED)) {
    say(`${NAME} is not configured. Applying ${NAME} default configuration.`);
    if (existsSync(MAIN_FILE)) {
      const message = `${NAME}-ctl -a start has replaced ${MAIN_FILE} with the default configuration, as on AWS. Use -a fetch-config -s -c file:PATH.`;
      warn(message);
    }
    await configure('fetch-config', 'default');
  }
  systemctl('enable', '--now');
}

async function configure(action: string, location: string): Promise<void> {
  const isRemoval = action === 'remove-config';
  if (location === 'all' && !isRemoval) return say('The configuration "all" is ignored: only remove-config takes it.');
  const before = currentFiles();
  const after = new Map(action === 'fetch-config' ? [] : before);
  if (location === 'all') {
    for (const path of before.keys()) if (path !== MAIN_FILE) after.delete(path);
  } else {
    const { path, read } = sourceAt(location);
    if (isRemoval && !after.delete(path))
      throw new Failure(`E! Failed to remove the json file ${path}: it does not exist`);
    if (!isRemoval) {
      const text = await read().catch((error: unknown) => {
        throw new Failure(`E! Fail to fetch/remove json config: ${messageOf(error)}`);
      });
      after.set(path, text);
      say(`Successfully fetched the config and saved in ${path}.tmp`);
    }
  }
  configurationOf(after);
  // As on AWS, fetch-config also deletes the main file, even when that is what it has fetched.
  for (const path of before.keys()) if (!after.has(path)) rmSync(path);
  for (const [path, text] of after) if (before.get(path) !== text) writeFileSync(path, text);
  if (after.size > 0) writeFileSync(TRANSLATED, '');
  else rmSync(TRANSLATED, { force: true });
  say(after.size > 0 ? 'Configuration validation succeeded' : `all ${NAME} configurations have been removed`);
}

function sourceAt(location: string): { path: string; read: () => Promise<string> } {
  if (location === 'default') return { path: `${FOLDER}/default`, read: async () => JSON.stringify(DEFAULT) };
  const [, kind, name = ''] = /^(file|ssm):(.*)/s.exec(location) ?? [];
  if (!kind) {
    throw new Failure(`E! downloadLocation ${location} is malformated.`, { hint: 'Write file:PATH or ssm:NAME.' });
  }
  const path = `${FOLDER}/${kind}_${(kind === 'file' ? basename(name) : name).replace(/[/ :]/g, '_')}`;
  return { path, read: async () => (kind === 'file' ? readFileSync(name, 'utf8') : parameter(name)) };
}

async function parameter(name: string): Promise<string> {
  const { region } = await identityDocument();
  const target = { service: 'ssm', region, proxies: agentProxies(), timeoutSeconds: 30 } as const;
  const reply = await call(target, 'GetParameter', { Name: name, WithDecryption: true });
  return memberAt(reply, 'Parameter', 'Value') as string;
}
