import { createHash } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../../../bootstrap/shell/words.ts';
import { installedPath } from '../../../lib/installed-path.ts';
import { timeLimit } from '../../../lib/time-limit.ts';
import type { Services } from '../../services.ts';
import type { ScriptTrace } from './model.ts';

// This file does the agent's work in a guest, with the scripts in images/ssm-agent. No process waits there for commands.

const RETRY_MS = 500;
/** A step that the guest has not ended this long after its own time-out never will be. */
const GRACE_MS = 60_000;

export interface GuestStep {
  folder: string;
  script: string;
  workingDirectory: string;
  /** A relative working directory starts here, if this exists. */
  downloads: string;
  environment: Record<string, string>;
  timeoutSeconds: number;
}

export interface GuestResult {
  status: number | 'timeout';
  stdout: string;
  stderr: string;
  ending: string;
  lines: ScriptTrace['lines'];
}

export function agentScript(name: string): string {
  return readFileSync(installedPath(`images/ssm-agent/${name}`), 'utf8');
}

/** Runs a bash script as root. It gives undefined if the guest could not be asked, or did not answer in time. */
export async function runInGuest(
  { ec2 }: Services,
  instanceId: string,
  { script, args = [], input = '' }: { script: string; args?: string[]; input?: string },
  abort: AbortSignal,
): Promise<{ code: number; stdout: string } | undefined> {
  try {
    const command = ['bash', '-c', script, 'ssm-agent', ...args];
    const shell = await ec2.dependencies.compute?.machines.exec(instanceId, { command });
    if (!shell) return undefined;
    const listener = addAbortListener(abort, () => shell.detach());
    shell.stdin.end(input);
    shell.stderr.resume();
    const [stdout, code] = await Promise.all([text(shell.stdout), shell.exitCode]).finally(() =>
      listener[Symbol.dispose](),
    );
    return { code, stdout };
  } catch {
    return undefined;
  }
}

/** Runs a step once, however often it is asked, and waits for it across reboots. Gives undefined if the instance goes. */
export async function runGuestStep(
  services: Services,
  instanceId: string,
  step: GuestStep,
  abort: AbortSignal,
): Promise<GuestResult | undefined> {
  const input = setupOf(step);
  const args = [step.folder, unitOf(step.folder), String(Buffer.byteLength(input))];
  const limit = timeLimit(step.timeoutSeconds + GRACE_MS / 1000, abort);
  while (!limit.aborted) {
    if (services.ec2.instances.find(instanceId)?.state !== 'running') return undefined;
    const answer = await runInGuest(services, instanceId, { script: agentScript('step.sh'), args, input }, limit);
    const [status = '', ...files] = answer?.stdout.split('\n') ?? [];
    if (answer?.code === 0 && files.length > 4) return resultOf(status, files);
    await sleep(RETRY_MS, undefined, { signal: abort });
  }
  abort.throwIfAborted();
  return { status: 'timeout', stdout: '', stderr: '', ending: '', lines: [] };
}

/** Ends the steps of a command that are running. */
export async function killSteps(services: Services, instanceId: string, commandId: string): Promise<void> {
  const request = { script: 'systemctl kill --signal KILL "$1"', args: [`ssm-${commandId}-*`] };
  await runInGuest(services, instanceId, request, AbortSignal.timeout(GRACE_MS));
}

export function orchestrationFolder(instanceId: string, commandId: string): string {
  return `/var/lib/amazon/ssm/${instanceId}/document/orchestration/${commandId}`;
}

function unitOf(folder: string): string {
  const commandId = folder.split('/')[8];
  return `ssm-${commandId}-${createHash('sha256').update(folder).digest('hex').slice(0, 8)}`;
}

function setupOf({ script, workingDirectory, downloads, environment, timeoutSeconds }: GuestStep): string {
  const inDownloads = quote(`${downloads}/${workingDirectory}`);
  const settings = [
    `TIMEOUT_SECONDS=${timeoutSeconds}`,
    workingDirectory.startsWith('/')
      ? `WORKING_DIRECTORY=${quote(workingDirectory)}`
      : `if [[ -d ${inDownloads} ]]; then WORKING_DIRECTORY=${inDownloads}; else WORKING_DIRECTORY=/usr/bin; fi`,
    ...Object.entries(environment).map(([name, value]) => `export ${quote(`${name}=${value}`)}`),
  ];
  const files = {
    '_script.sh': script,
    settings: settings.join('\n'),
    'bash-env': agentScript('bash-env'),
    'run.sh': agentScript('run.sh'),
  };
  const writes = Object.entries(files).map(
    ([name, content]) => `printf %s ${quote(content.replaceAll('\0', ''))} >${name}`,
  );
  return [...writes, 'chmod 700 _script.sh'].join(' && ');
}

function resultOf(status: string, files: string[]): GuestResult {
  const [stdout = '', stderr = '', ending = '', trace = ''] = files.map((each) =>
    Buffer.from(each, 'base64').toString(),
  );
  // A script's locale may write a decimal comma.
  const lines = Array.from(
    trace.matchAll(/^(\d+) (\d+)[.,](\d+)(?: (\d+))?$/gm),
    ([, line, seconds, fraction, code]) => ({
      line: Number(line),
      at: Math.floor(Number(`${seconds}.${fraction}`) * 1000),
      status: code === undefined ? undefined : Number(code),
    }),
  );
  return { status: status === 'timeout' ? status : Number(status), stdout, stderr, ending, lines };
}
