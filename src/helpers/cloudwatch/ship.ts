// One round of shipping: all that the planned files have gained goes to Logs. Between rounds, only watch-logs runs.
import { execFileSync } from 'node:child_process';
import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../lib/host-error.ts';
import { flushEvents } from '../common/events.ts';
import { writeStateFile } from '../common/files.ts';
import { ApiFailure, call, Unreachable } from './api.ts';
import { eventsIn, pathsOf } from './log-files.ts';
import type { LogFile, Plan } from './plans.ts';
import { warn } from './warn.ts';

/** With at most 10,000 events, a chunk stays within a batch's megabyte even if no byte of it is UTF-8. */
const CHUNK_BYTES = 240 * 1024;
const BATCH_EVENTS = 10_000;
/** The service's start waits for the first round, so a dropped connection must not hold it for long. */
const TIMEOUT_SECONDS = 5;

interface State {
  /** How far each file has been shipped, by its destination and inode, so that a renamed file is not sent again. */
  offsets: Record<string, number>;
  /** The groups whose retention has been set, with their days. */
  retentions: string[];
  /** The troubles that have been reported, each of which is told once. */
  troubles: string[];
}

export class Shipment {
  private readonly state: State;

  constructor(
    private readonly plan: Plan,
    private readonly statePath: string,
  ) {
    const saved = existsSync(statePath) ? (JSON.parse(readFileSync(statePath, 'utf8')) as State) : undefined;
    this.state = saved ?? { offsets: {}, retentions: [], troubles: [] };
  }

  /** Resolves to whether everything was shipped. */
  async run(): Promise<boolean> {
    let isComplete = true;
    for (const file of this.plan.files) {
      try {
        for (const path of pathsOf(file)) await this.shipFile(file, path);
      } catch (error) {
        isComplete = false;
        await this.tell(`${this.plan.title} does not ship to ${file.group}: ${messageOf(error)}`);
        if (error instanceof Unreachable) break;
      }
    }
    return isComplete;
  }

  private async shipFile(file: LogFile, path: string): Promise<void> {
    const stream = file.hasStreamPerFile ? `${file.stream}_${path.replace(/[/ :]/g, '_')}` : file.stream;
    const descriptor = this.open(path);
    try {
      const { ino, size, birthtimeMs } = fstatSync(descriptor);
      const key = [file.group, stream, ino, birthtimeMs].join(':');
      let offset = this.state.offsets[key] ?? 0;
      if (offset > size) this.advance(key, (offset = 0));
      const buffer = Buffer.alloc(CHUNK_BYTES);
      while (offset < size) {
        const read = readSync(descriptor, buffer, 0, CHUNK_BYTES, offset);
        // A line waits for its end, unless it fills the chunk.
        const length = buffer.subarray(0, read).lastIndexOf('\n') + 1 || (read === CHUNK_BYTES ? read : 0);
        if (length === 0) break;
        const events = eventsIn(buffer.toString('utf8', 0, length), file);
        while (events.length > 0) await this.put(file, stream, events.splice(0, BATCH_EVENTS));
        this.advance(key, (offset += length));
      }
    } finally {
      closeSync(descriptor);
    }
  }

  private open(path: string): number {
    const { user = 'root' } = this.plan;
    if (user === 'root') return openSync(path, 'r');
    try {
      const groups = execFileSync('id', ['-G', '--', user], { encoding: 'utf8', stdio: 'pipe' }).split(' ').map(Number);
      process.setgroups!(groups);
      process.setegid!(groups[0]!);
      process.seteuid!(user);
      return openSync(path, 'r');
    } catch (error) {
      throw new Error(`its run_as_user, ${user}, cannot read the file: ${messageOf(error)}`);
    } finally {
      process.seteuid!(0);
      process.setegid!(0);
    }
  }

  /** Makes the stream, and then the group, only when they prove to be missing, as the real agents do. */
  private async put({ group, retentionDays }: LogFile, stream: string, messages: string[]): Promise<void> {
    const names = { logGroupName: group, logStreamName: stream };
    const logEvents = messages.map((message) => ({ message, timestamp: Date.now() }));
    await this.call('PutLogEvents', { ...names, logEvents }, () =>
      this.call('CreateLogStream', names, () => this.call('CreateLogGroup', { logGroupName: group })),
    );
    const retention = `${group}:${retentionDays}`;
    if (!retentionDays || this.state.retentions.includes(retention)) return;
    this.state.retentions.push(retention);
    await this.call('PutRetentionPolicy', { logGroupName: group, retentionInDays: retentionDays }).catch(
      (error: unknown) => this.tell(`${this.plan.title} cannot set the retention of ${group}: ${messageOf(error)}`),
    );
  }

  private async call(action: string, input: object, makeMissing?: () => Promise<void>): Promise<void> {
    try {
      await call({ ...this.plan, service: 'logs', timeoutSeconds: TIMEOUT_SECONDS }, action, input);
    } catch (error) {
      const code = error instanceof ApiFailure ? error.code : undefined;
      if (code === 'ResourceAlreadyExistsException') return;
      if (code !== 'ResourceNotFoundException' || !makeMissing) throw error;
      await makeMissing();
      await this.call(action, input);
    }
  }

  private advance(key: string, offset: number): void {
    this.state.offsets[key] = offset;
    writeStateFile(this.statePath, JSON.stringify(this.state));
  }

  private async tell(message: string): Promise<void> {
    if (this.state.troubles.includes(message)) return;
    this.state.troubles.push(message);
    writeStateFile(this.statePath, JSON.stringify(this.state));
    warn(message);
    const { ownLog } = this.plan;
    if (existsSync(dirname(ownLog))) appendFileSync(ownLog, `${new Date().toISOString()} E! ${message}\n`);
    await flushEvents();
  }
}
