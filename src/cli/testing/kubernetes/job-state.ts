import type { V1Pod } from '@kubernetes/client-node';
import { oneLine } from '../../render/text.ts';
import { VERSION } from '../../version.ts';
import { CONTAINER } from './job.ts';

// This file reads what the cluster says of a Job and its pod. Kubernetes gives most reasons only in words.

export type JobState =
  /** It is `queued` until it has a node, and then `starting`. */
  | { kind: 'queued' | 'starting' | 'running' }
  /** Waiting may cure what is `blocked`, and cannot cure what is `refused`. */
  | { kind: 'blocked' | 'refused'; why: string }
  /** If a pod fails by itself before it has a case, every pod would, and `ifUnused` says so. */
  | { kind: 'lost'; why: string; ifUnused?: string };

const LASTING_REFUSAL = /must specify|is invalid|denied (the )?request|security context constraint|usage per/;
const LASTING_PULL_ERROR = /not found|manifest unknown|unauthorized|denied|authorization failed|403 Forbidden/i;
/** The statuses of a process that SIGKILL or SIGTERM has ended. */
const KILLED = [137, 143];

/** Reads why the API server has refused to make a Job, or the Job's pod. */
export function stateOfRefusal(message: string, namespace: string): JobState {
  const said = oneLine(message).replace(/^.*? is forbidden: /, '');
  if (said.includes('violates PodSecurity')) {
    const level = /privileged \(/.test(said) ? 'privileged' : 'baseline';
    const forbidden = level === 'privileged' ? 'privileged pods, which Podman needs' : 'pods that run as root';
    return {
      kind: 'refused',
      why: `Pod Security in the namespace ${namespace} forbids ${forbidden}. Use a namespace with the label pod-security.kubernetes.io/enforce=${level}.`,
    };
  }
  if (said.includes('exceeded quota')) {
    return { kind: 'blocked', why: `The namespace ${namespace} has no room for a case: ${said}.` };
  }
  const cure = said.includes('must specify limits') ? ' A LimitRange can give pods default limits.' : '';
  const why = `The namespace ${namespace} refuses a case's pod: ${said}.${cure}`;
  return { kind: LASTING_REFUSAL.test(said) ? 'refused' : 'blocked', why };
}

export function stateOfPod({ metadata, spec, status = {} }: V1Pod): JobState {
  const condition = (type: string) => status.conditions?.find((each) => each.type === type);
  const { image, resources } = spec?.containers.find(({ name }) => name === CONTAINER) ?? {};
  const { waiting, running, terminated } =
    status.containerStatuses?.find(({ name }) => name === CONTAINER)?.state ?? {};
  const words = (...texts: (string | undefined)[]): string =>
    oneLine(texts.filter(Boolean).join(': ')).replace(/[. ]+$/, '');

  const disruption = condition('DisruptionTarget');
  if (disruption?.status === 'True') return { kind: 'lost', why: `It was evicted (${words(disruption.message)})` };
  if (metadata?.deletionTimestamp) return { kind: 'lost', why: 'It was deleted' };
  if (status.phase === 'Failed' && status.reason) return { kind: 'lost', why: words(status.reason, status.message) };
  if (terminated) {
    const { exitCode, reason, message } = terminated;
    const ending = `ended with status ${exitCode} (${words(reason, message?.slice(-500))})`;
    // The reason is `Unknown` after the node has restarted.
    const isNotItsFault = exitCode === 0 || KILLED.includes(exitCode) || reason === 'Unknown';
    if (isNotItsFault) return { kind: 'lost', why: `It ${ending}` };
    const cure = `It must be a runner image of Stackyard ${VERSION}, for that node's processor.`;
    const ifUnused = `On the node ${spec?.nodeName}, the image ${image} ${ending}. ${cure}`;
    return { kind: 'lost', why: `It ${ending}`, ifUnused };
  }
  if (status.phase === 'Failed' || status.phase === 'Succeeded') return { kind: 'lost', why: 'It ended' };
  if (running) return { kind: 'running' };

  if (waiting?.reason?.includes('Image')) {
    const said = words(waiting.message ?? waiting.reason);
    const isLasting = /InvalidImageName|ErrImageNeverPull/.test(waiting.reason) || LASTING_PULL_ERROR.test(said);
    const cure = "Check its name, and the imagePullSecrets of the namespace's default service account.";
    const why = `The cluster cannot pull the image ${image}: ${said}. ${cure}`;
    return { kind: isLasting ? 'refused' : 'blocked', why };
  }
  if (waiting?.reason?.endsWith('Error')) {
    return { kind: 'blocked', why: `The node ${spec?.nodeName} cannot start a case's pod: ${words(waiting.message)}.` };
  }
  if (spec?.nodeName) return { kind: 'starting' };

  const scheduled = condition('PodScheduled');
  if (scheduled?.status !== 'False') return { kind: 'queued' };
  const needs = `cpu ${resources?.requests?.cpu} and memory ${resources?.requests?.memory}`;
  const said = words(scheduled.message?.replace(/ (no new claims to deallocate, )?preemption:.*/s, ''));
  return { kind: 'blocked', why: `A case's pod, which requests ${needs}, cannot be scheduled: ${said}.` };
}
