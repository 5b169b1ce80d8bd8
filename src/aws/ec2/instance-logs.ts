import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Machines } from '../../compute/machines/machines.ts';
import { HOUR_MS, idleFiles, type Prunable } from '../../lib/prunable.ts';
import type { Masker } from '../../store/redactor.ts';

export interface InstanceLog {
  /** `console`, or a file's path in the guest. */
  name: string;
  text: string;
}

export const CONSOLE_LOG = 'console';

export const LOG_FILES = ['cloud-init-output', 'cfn-init', 'cfn-init-cmd', 'cfn-hup'].map(
  (name) => `/var/log/${name}.log`,
);
/** How long a terminated instance's record and logs are kept. */
export const KEPT_MS = 7 * 24 * HOUR_MS;
const KEPT_BYTES = 256 * 1024;

export async function readLiveLogs(machines: Machines, instanceId: string): Promise<InstanceLog[]> {
  const texts = await Promise.all([
    machines.readConsole(instanceId, KEPT_BYTES),
    ...LOG_FILES.map((path) => machines.readFile(instanceId, path, KEPT_BYTES)),
  ]);
  return [CONSOLE_LOG, ...LOG_FILES].flatMap((name, index) => (texts[index] ? [{ name, text: texts[index] }] : []));
}

export function maskedLogs(logs: InstanceLog[], mask: Masker): InstanceLog[] {
  return logs.map(({ name, text }) => ({ name, text: mask(text) }));
}

/** The logs of guests that have been removed. */
export class SavedLogs {
  private readonly folder: string;

  constructor(dataFolder: string) {
    this.folder = join(dataFolder, 'instance-logs');
  }

  has(instanceId: string): boolean {
    return existsSync(this.fileOf(instanceId));
  }

  async read(instanceId: string): Promise<InstanceLog[]> {
    return JSON.parse(await readFile(this.fileOf(instanceId), 'utf8')) as InstanceLog[];
  }

  async save(instanceId: string, logs: InstanceLog[]): Promise<void> {
    const file = this.fileOf(instanceId);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(`${file}.part`, JSON.stringify(logs), { mode: 0o600 });
    await rename(`${file}.part`, file);
  }

  /** This is synchronous, so that the secrets are gone before their deletion is answered. */
  eraseSecrets(instanceId: string, mask: Masker): void {
    if (!this.has(instanceId)) return;
    const file = this.fileOf(instanceId);
    const logs = JSON.parse(readFileSync(file, 'utf8')) as InstanceLog[];
    writeFileSync(`${file}.part`, JSON.stringify(maskedLogs(logs, mask)), { mode: 0o600 });
    renameSync(`${file}.part`, file);
  }

  remove(instanceId: string): Promise<void> {
    return rm(this.fileOf(instanceId), { force: true });
  }

  /** Lists the expired logs, which stay on disk for as long as no server runs to remove them. */
  prunable(): Prunable[] {
    return idleFiles('instance-log', this.folder, /\.json(\.part)?$/, KEPT_MS);
  }

  private fileOf(instanceId: string): string {
    return join(this.folder, `${instanceId}.json`);
  }
}
