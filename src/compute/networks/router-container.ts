import { once } from 'node:events';
import { Duplex, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { RELAY_ARGUMENT } from '../../protocol/router/tunnel.ts';
import type { Containers } from '../containers.ts';
import { execIn } from '../docker/exec.ts';
import { readFrames } from '../docker/frames.ts';
import { memoryLimit } from '../docker/memory-limit.ts';
import { TunnelClosed } from './tunnel.ts';

/** A router needs a small part of this, even with its load balancers under load. */
const MEMORY_BYTES = 2 * 2 ** 30;
/** A small young generation frees spent buffers sooner, which is most of a router's memory. */
const PROGRAM = ['/opt/stackyard/bin/node', '--max-semi-space-size=2', '/opt/stackyard/router.cjs'];
/** This label says what a router was made from. One made otherwise, by another version or for another egress mode, is replaced. */
const SPEC_LABEL = 'stackyard.make';
const RECHECK_MS = 1000;
const LOG_TAIL_LINES = 20;

export interface RouterSpec {
  vpcId: string;
  image: string;
  /** Whether the router also joins the runtime's own network. */
  online: boolean;
}

/** Sees that the VPC's router runs. A router keeps nothing that its next configuration does not restore. */
export async function ensureRouter(containers: Containers, { vpcId, image, online }: RouterSpec): Promise<void> {
  const make = `${image} ${online ? 'online' : 'offline'}`;
  const existing = await containers.inspect(vpcId);
  if (existing?.State.Running && existing.Config.Labels[SPEC_LABEL] === make) return;
  if (existing) await containers.remove(vpcId);

  const container = await containers.runtime.docker.createContainer({
    name: containers.nameOf(vpcId),
    Image: image,
    Labels: { ...containers.labelsOf({ vpcId }), [SPEC_LABEL]: make },
    Entrypoint: PROGRAM,
    Env: ['PATH=/usr/sbin:/usr/bin:/sbin:/bin'],
    HostConfig: {
      ...memoryLimit(containers.runtime, MEMORY_BYTES),
      NetworkMode: online ? 'default' : 'none',
      // It finds guests' network namespaces by their process ids.
      PidMode: 'host',
      CapAdd: ['NET_ADMIN', 'SYS_ADMIN', 'SYS_PTRACE', 'SYS_CHROOT'],
      SecurityOpt: containers.runtime.unconfined,
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
    },
  });
  await container.start();
}

/** A byte stream to the router, which needs no route between this host and its container. */
export async function dialRouter(containers: Containers, vpcId: string): Promise<Duplex> {
  const relay = await execIn(containers.runtime, containers.nameOf(vpcId), { command: [...PROGRAM, RELAY_ARGUMENT] });
  relay.stderr.resume();
  // The router speaks first. The relay can outlive one that fails to start, so the runtime is asked while we wait.
  const spoken = once(relay.stdout, 'readable').then(() => true);
  while (!(await Promise.race([spoken, sleep(RECHECK_MS, false, { ref: false })]))) {
    if ((await containers.inspect(vpcId))?.State.Running) continue;
    relay.detach();
    throw new TunnelClosed();
  }
  return Duplex.from({ readable: relay.stdout, writable: relay.stdin }).on('close', () => relay.detach());
}

/** The end of what the router printed, for an error message. */
export async function routerLogTail(containers: Containers, vpcId: string): Promise<string> {
  const log = await containers.get(vpcId).logs({ stderr: true, follow: false, tail: LOG_TAIL_LINES });
  const chunks: Buffer[] = [];
  for await (const { data } of readFrames(Readable.from([log]))) chunks.push(data);
  return Buffer.concat(chunks).toString().trim();
}
