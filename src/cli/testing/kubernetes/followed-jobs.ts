import { EventEmitter, once } from 'node:events';
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import type { Cluster } from './cluster.ts';
import { ClusterError } from './cluster-error.ts';
import { JOB_LABEL, RUN_LABEL } from './job.ts';
import { type JobState, stateOfPod, stateOfRefusal } from './job-state.ts';

// This file follows all the Jobs of a run, and decides when waiting for the cluster is in vain.

/** A node may take this long to pull the image. */
const LONGEST_START_SECONDS = 20 * 60;
/** A shorter wait is not worth a word. It is usual while the last case's pod is being removed. */
const SECONDS_TO_NOTICE = 15;

export class FollowedJob {
  state: JobState = { kind: 'queued' };
  pod?: { name: string; node?: string };
  secondsStarting = 0;
  private readonly changes = new EventEmitter();

  get hasEnded(): boolean {
    return this.state.kind === 'lost' || this.state.kind === 'refused';
  }

  set(state: JobState): void {
    if (this.hasEnded) return;
    this.state = state;
    this.changes.emit('change');
  }

  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) await once(this.changes, 'change', { signal });
  }
}

export class FollowedJobs {
  private readonly jobs = new Map<string, FollowedJob>();
  /** For how long no case has had a node, and for how much of that time the cluster has given a reason. */
  private seconds = { idle: 0, blocked: 0 };
  private hasNoticed = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly pendingSeconds: number,
  ) {}

  add(name: string): FollowedJob {
    const job = new FollowedJob();
    this.jobs.set(name, job);
    return job;
  }

  remove(name: string): void {
    this.jobs.delete(name);
  }

  /** Follows the run until `stop`, and calls `fail` if it cannot go on. Returns once it would miss nothing. */
  async follow(runId: string, stop: AbortSignal, fail: (error: unknown) => void): Promise<void> {
    const onRefusals = (events: CoreV1Event[]): void => {
      for (const { involvedObject, message = '' } of events) {
        const job = this.jobs.get(involvedObject.name ?? '');
        if (job && !job.pod) job.set(stateOfRefusal(message, this.cluster.namespace));
      }
    };
    const refusals = {
      onList: onRefusals,
      onChange: (event: CoreV1Event, isDeleted: boolean) => onRefusals(isDeleted ? [] : [event]),
    };
    this.cluster.watchRefusals(refusals, stop).catch(fail);
    const timer = setInterval(() => this.eachSecond(fail), 1000);
    stop.addEventListener('abort', () => clearInterval(timer));
    await new Promise<void>((resolve) => {
      const onList = (pods: V1Pod[]): void => {
        const names = new Set(pods.map(({ metadata }) => metadata?.name));
        for (const job of this.jobs.values()) {
          if (job.pod && !names.has(job.pod.name)) job.set({ kind: 'lost', why: 'It was deleted' });
        }
        for (const pod of pods) this.onPod(pod, false);
        resolve();
      };
      const watcher = { onList, onChange: (pod: V1Pod, isDeleted: boolean) => this.onPod(pod, isDeleted) };
      this.cluster.watchPods(`${RUN_LABEL}=${runId}`, watcher, stop).catch(fail).finally(resolve);
    });
  }

  private onPod(pod: V1Pod, isDeleted: boolean): void {
    const { name = '', labels } = pod.metadata ?? {};
    const job = this.jobs.get(labels?.[JOB_LABEL] ?? '');
    // A Job may make a second pod. That one ends by itself, as nobody comes to it.
    if (!job || (job.pod && job.pod.name !== name)) return;
    job.pod = { name, node: pod.spec?.nodeName };
    job.set(stateOfPod(pod));
    if (isDeleted) job.set({ kind: 'lost', why: 'It was deleted' });
  }

  /** While any case has a node, the others may just be waiting for its room, so their time does not count. */
  private eachSecond(fail: (error: ClusterError) => void): void {
    const jobs = [...this.jobs.values()];
    const slow = `in ${LONGEST_START_SECONDS / 60} minutes. \`kubectl get events -n ${this.cluster.namespace}\` may say why.`;
    for (const job of jobs.filter(({ state }) => state.kind === 'starting')) {
      if (++job.secondsStarting > LONGEST_START_SECONDS) {
        fail(new ClusterError(`The node ${job.pod?.node} has not started a case's pod ${slow}`));
      }
    }
    if (jobs.some(({ state }) => state.kind === 'starting' || state.kind === 'running')) {
      this.seconds = { idle: 0, blocked: 0 };
      return;
    }
    const [why] = jobs.flatMap(({ state }) => (state.kind === 'blocked' ? state.why : []));
    if (why === undefined) {
      if (++this.seconds.idle > LONGEST_START_SECONDS) fail(new ClusterError(`The cluster has placed no pod ${slow}`));
    } else if (++this.seconds.blocked > this.pendingSeconds) {
      fail(new ClusterError(`${why} That has lasted ${this.pendingSeconds} s (--pending-timeout).`));
    } else if (this.seconds.blocked === SECONDS_TO_NOTICE && !this.hasNoticed) {
      this.hasNoticed = true;
      console.error(`Waiting up to ${this.pendingSeconds} s. ${why}`);
    }
  }
}
