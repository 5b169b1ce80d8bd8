import type { V1Job, V1PodSpec } from '@kubernetes/client-node';
import { oneLine } from '../../render/text.ts';
import type { PlannedCase } from '../find-cases.ts';
import { requestsOf } from './requests.ts';

export const RUN_LABEL = 'stackyard/run';
export const JOB_LABEL = 'stackyard/job';
export const CONTAINER = 'case';

/** A killed client's Job is removed this long after its pod has ended. */
const KEPT_SECONDS = 120;
/** A Job may last this much longer than its case's time limits, as it may have to wait for room. */
const SPARE_SECONDS = 4 * 3600;

/** A service mesh's sidecar would take over the guests' traffic, and keep a killed client's Job from ending. */
const NO_MESH = {
  labels: { 'sidecar.istio.io/inject': 'false', 'istio.io/dataplane-mode': 'none' },
  annotations: { 'linkerd.io/inject': 'disabled' },
};

export interface JobSettings {
  name: string;
  runId: string;
  image: string;
  boot: boolean;
  /** The nodes on which the case has lost a pod. A dead one looks healthy, and empty, for a while. */
  avoid: string[];
}

/** Writes a case's Job. Of the case it holds only the title, which names no secret. */
export function jobFor(planned: PlannedCase, { name, runId, image, boot, avoid }: JobSettings): V1Job {
  const metadata = {
    labels: { 'app.kubernetes.io/name': 'stackyard', [RUN_LABEL]: runId, [JOB_LABEL]: name, ...NO_MESH.labels },
    annotations: {
      'stackyard/case': oneLine(planned.title),
      'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
      'karpenter.sh/do-not-disrupt': 'true',
      ...NO_MESH.annotations,
    },
  };
  const elsewhere = { matchFields: avoid.map((node) => ({ key: 'metadata.name', operator: 'NotIn', values: [node] })) };
  const spec: V1PodSpec = {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    affinity:
      avoid.length > 0
        ? {
            nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference: elsewhere }] },
          }
        : undefined,
    // These replace the default tolerations, which keep a pod on a dead node for five minutes.
    tolerations: [
      { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 0 },
      { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 30 },
    ],
    containers: [
      {
        name: CONTAINER,
        image,
        args: ['stackyard', 'pod', 'run'],
        // Podman needs this. It also gives the pod the node's /dev/kvm, if there is one.
        securityContext: { privileged: boot },
        resources: { requests: requestsOf(planned, boot) },
        terminationMessagePolicy: 'FallbackToLogsOnError',
        // Podman's overlays cannot lie on the container's own.
        volumeMounts: [{ name: 'containers', mountPath: '/var/lib/containers' }],
      },
    ],
    volumes: [{ name: 'containers', emptyDir: {} }],
  };
  const limits = planned.steps.flatMap((step) => [step, ...step.commands, ...step.http]);
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, ...metadata },
    spec: {
      // Only the client can run a case again, since only it has the case.
      backoffLimit: 0,
      activeDeadlineSeconds: Math.ceil(limits.reduce((sum, { seconds }) => sum + seconds, SPARE_SECONDS)),
      ttlSecondsAfterFinished: KEPT_SECONDS,
      template: { metadata, spec },
    },
  };
}
