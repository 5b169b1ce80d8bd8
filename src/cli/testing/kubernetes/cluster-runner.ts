import { randomBytes } from 'node:crypto';
import { addAbortListener, setMaxListeners } from 'node:events';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { messageOf } from '../../../lib/host-error.ts';
import { unlessAborted } from '../../../lib/unless-aborted.ts';
import type { ServerOptions } from '../../../protocol/control/control.ts';
import { variable } from '../../connection/variables.ts';
import { oneLine, styled } from '../../render/text.ts';
import { UsageError } from '../../usage-error.ts';
import type { PlannedCase } from '../find-cases.ts';
import { type CaseResult, unfinished } from '../results.ts';
import { Channel } from './channel.ts';
import { Cluster } from './cluster.ts';
import { ClusterError } from './cluster-error.ts';
import { type FollowedJob, FollowedJobs } from './followed-jobs.ts';
import { jobFor } from './job.ts';
import { stateOfRefusal } from './job-state.ts';
import { packCase, packSettings } from './packed-case.ts';
import { type RemoteCase, runRemotely, SECONDS_TO_HELLO } from './remote-case.ts';

export interface ClusterFlags {
  runnerImage?: string;
  namespace?: string;
  pendingTimeout?: string;
}

/** A pod that gave no result. */
interface Loss {
  node?: string;
  why: string;
  /** The pod had been given its case. */
  began: boolean;
}

const MOST_RUNS = 2;
/** Pods that are lost before they get their case do not count as runs, since a dead node is given new pods for a while. */
const MOST_FALSE_STARTS = 3;
const PENDING_SECONDS = '300';
const QUOTA_RETRY_MS = 3000;
/** When a connection breaks, the cluster usually says why within this time. */
const EXPLANATION_MS = 3000;
const CHECK_NAME = 'runs on the cluster';

/** Runs cases as Jobs. */
export class ClusterRunner {
  private readonly runId = randomBytes(5).toString('hex');
  private readonly image: string;
  private readonly shared: ReturnType<typeof packSettings>;
  private readonly cluster: Cluster;
  private readonly followed: FollowedJobs;
  /** This aborts on a signal, when the cluster cannot run cases, and at the end. */
  private readonly ending = new AbortController();
  private jobsMade = 0;
  private jobsLeft = 0;

  constructor(flags: ClusterFlags, options: ServerOptions) {
    this.image = flags.runnerImage?.trim() ?? variable('RUNNER_IMAGE') ?? '';
    if (!/^\S+$/.test(this.image)) {
      throw new UsageError("--kubernetes needs a runner image's name, in --runner-image or STACKYARD_RUNNER_IMAGE.");
    }
    const seconds = flags.pendingTimeout?.trim() ?? variable('PENDING_TIMEOUT') ?? PENDING_SECONDS;
    if (!/^[1-9]\d*$/.test(seconds)) throw new UsageError('--pending-timeout must be a whole number of seconds.');
    this.shared = packSettings(options);
    this.cluster = new Cluster(flags.namespace?.trim() ?? variable('NAMESPACE'));
    this.followed = new FollowedJobs(this.cluster, Number(seconds));
    setMaxListeners(0, this.ending.signal);
  }

  async start(stop: AbortSignal): Promise<void> {
    const { signal } = this.ending;
    addAbortListener(stop, () => this.ending.abort(stop.reason));
    // Each request leaves the state of a TLS connection, which V8 does not count, and frees only in a full collection.
    setFlagsFromString('--optimize-for-size');
    await unlessAborted(this.cluster.checkAccess(), signal).catch(this.fail);
    if (signal.aborted) return;
    console.error(`The Jobs are stackyard-${this.runId}-*, in the namespace ${this.cluster.namespace}.`);
    await this.followed.follow(this.runId, signal, this.fail);
  }

  /** Ends the watches, and says what went wrong with the run as a whole. */
  close(): void {
    const reason: unknown = this.ending.signal.reason;
    this.ending.abort();
    if (reason instanceof ClusterError) console.error(`stackyard: ${reason.message}`);
    if (this.jobsLeft > 0) console.error('Some Jobs could not be removed. They will end and expire by themselves.');
  }

  async run(planned: PlannedCase, logFolder: string, print: (line: string) => void): Promise<CaseResult> {
    const { signal } = this.ending;
    const clearLogs = () => rm(logFolder, { recursive: true, force: true });
    const losses: Loss[] = [];
    try {
      await clearLogs();
      signal.throwIfAborted();
      const remote = { ...(await packCase(planned, this.shared)), logFolder, print };
      for (;;) {
        const outcome = await this.runJob(remote, losses);
        if (!('why' in outcome)) return outcome;
        await clearLogs();
        losses.push(outcome);
        const runs = losses.filter(({ began }) => began);
        if (runs.length === MOST_RUNS) {
          const problem = { message: 'Its pod was lost twice.', detail: runs.map(describeLoss).join('\n') };
          return { ...unfinished(planned, CHECK_NAME, problem), noVerdict: 'lost' };
        }
        if (losses.length - runs.length === MOST_FALSE_STARTS) {
          throw new ClusterError(
            `${MOST_FALSE_STARTS} pods were lost before their case began. ${describeLoss(outcome)}`,
          );
        }
        const notice = `The pod of ${oneLine(planned.title)} was lost, and is replaced. ${describeLoss(outcome)}`;
        print(`${styled('yellow', 'warning:')} ${notice}`);
      }
    } catch (error) {
      this.fail(error);
      const reason: unknown = signal.reason;
      if (!(reason instanceof ClusterError))
        return unfinished(planned, 'runs to its end', { message: messageOf(reason) });
      return { ...unfinished(planned, CHECK_NAME, { message: reason.message }), noVerdict: 'not-run' };
    }
  }

  /** Only the first reason counts. */
  private readonly fail = (error: unknown): void => {
    this.ending.abort(error instanceof ClusterError ? error : new ClusterError(messageOf(error)));
  };

  private async runJob(remote: RemoteCase, losses: Loss[]): Promise<CaseResult | Loss> {
    const { cluster, runId, image } = this;
    const { signal } = this.ending;
    signal.throwIfAborted();
    const name = `stackyard-${runId}-${++this.jobsMade}`;
    const avoid = [...new Set(losses.flatMap(({ node }) => node ?? []))];
    const body = jobFor(remote.packed.planned, { name, runId, image, boot: remote.packed.options.boot, avoid });
    const job = this.followed.add(name);
    try {
      for (let refusal; !job.hasEnded && (refusal = await cluster.createJob(body, signal)); ) {
        job.set(stateOfRefusal(refusal, cluster.namespace));
        await sleep(QUOTA_RETRY_MS, undefined, { signal });
      }
      await job.until(() => job.hasEnded || job.state.kind === 'running', signal);
      return await this.runInPod(job, remote);
    } finally {
      this.followed.remove(name);
      if (!(await cluster.deleteJob(name))) this.jobsLeft++;
    }
  }

  private async runInPod(job: FollowedJob, remote: RemoteCase): Promise<CaseResult | Loss> {
    const { signal } = this.ending;
    const done = new AbortController();
    const ended = job.until(() => job.hasEnded, done.signal).catch(() => {});
    let began = false;
    let broken = '';
    const talk = async (): Promise<CaseResult> => {
      const stream = await this.cluster.exec(job.pod!.name, ['stackyard', 'pod', 'connect'], done.signal);
      // The node's name follows the pod's first line, which names the case.
      let place = `\n  on node ${job.pod?.node}`;
      const print = (line: string): void => {
        remote.print(line + place);
        place = '';
      };
      return runRemotely(new Channel(stream, SECONDS_TO_HELLO), { ...remote, print }, () => (began = true));
    };
    try {
      const result = job.hasEnded ? undefined : await unlessAborted(Promise.race([talk(), ended]), signal);
      if (result) return result;
    } catch (error) {
      if (signal.aborted || error instanceof ClusterError) throw error;
      broken = oneLine(messageOf(error));
      await Promise.race([ended, sleep(EXPLANATION_MS, undefined, { ref: false })]);
    } finally {
      done.abort();
    }
    const { state } = job;
    if (state.kind === 'refused') throw new ClusterError(state.why);
    if (state.kind === 'lost' && state.ifUnused && !began) throw new ClusterError(state.ifUnused);
    return { node: job.pod?.node, began, why: state.kind === 'lost' ? state.why : broken };
  }
}

function describeLoss({ node, why }: Loss): string {
  return `${why}${node ? `, on the node ${node}` : ''}.`;
}
