import { closeSync, constants, existsSync, fchmodSync, fstatSync, openSync, renameSync, writeSync } from 'node:fs';
import { redact } from './failure.ts';

const MAX_BYTES = 5 * 1024 * 1024;
const OLD_COPIES = 5;

/** A log file in the format of AWS's scripts, opened on first use. */
export class Log {
  verbose = false;
  #descriptor: number | undefined;
  #size = 0;

  constructor(
    public path: string,
    private readonly tag = '',
  ) {}

  debug(text: string): void {
    if (this.verbose) this.#write('DEBUG', text);
  }

  info(text: string): void {
    this.#write('INFO', text);
  }

  warning(text: string): void {
    this.#write('WARNING', text);
  }

  error(text: string): void {
    this.#write('ERROR', text);
  }

  #write(level: string, text: string): void {
    const line = `${localTime()} ${this.tag}[${level}] ${redact(text)}\n`;
    try {
      this.#descriptor ??= this.#open();
      if (this.#size > 0 && this.#size + Buffer.byteLength(line) > MAX_BYTES)
        this.#descriptor = this.#rotate(this.#descriptor);
      this.#size += writeSync(this.#descriptor, line);
    } catch {
      if (this.#descriptor !== STDERR)
        process.stderr.write(`Could not open ${this.path} for logging.  Using stderr instead.\n`);
      this.#descriptor = STDERR;
      this.#size = Number.NEGATIVE_INFINITY;
      process.stderr.write(line);
    }
  }

  #open(): number {
    const descriptor = openSync(this.path, 'a', 0o644);
    const { mode, size } = fstatSync(descriptor);
    const othersWrite = constants.S_IWGRP | constants.S_IWOTH;
    if (mode & constants.S_IFREG && mode & othersWrite) fchmodSync(descriptor, mode & ~othersWrite);
    this.#size = size;
    return descriptor;
  }

  #rotate(descriptor: number): number {
    closeSync(descriptor);
    for (let copy = OLD_COPIES; copy > 0; copy--) {
      const newer = copy > 1 ? `${this.path}.${copy - 1}` : this.path;
      if (existsSync(newer)) renameSync(newer, `${this.path}.${copy}`);
    }
    return this.#open();
  }
}

const STDERR = 2;

function localTime(): string {
  const now = new Date();
  const shifted = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, -1).replace('T', ' ').replace('.', ',');
}

export function banner(title: string, fill = '-'): string {
  return title.padStart(Math.floor((60 + title.length) / 2), fill).padEnd(60, fill);
}

export const log = new Log('/var/log/cfn-init.log');
export const commandLog = new Log('/var/log/cfn-init-cmd.log', `P${process.pid} `);
export const wireLog = new Log('/var/log/cfn-wire.log');
wireLog.verbose = true;
