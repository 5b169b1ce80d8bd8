import { once } from 'node:events';
import { Duplex, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { RELAY_ARGUMENT } from '../../protocol/tunnel.ts';
import type { Containers } from '../containers.ts';
import { execIn } from '../docker/exec.ts';
import { readFrames } from '../docker/frames.ts';
import { TunnelClosed } from './tunnel.ts';

/** A small young generation frees spent buffers sooner, which is most of a router's memory. */
const PROGRAM = ['/opt/stackyard/bin/node', '--max-semi-space-size=2', '/opt/stackyard/router.cjs'];
/** What the router was made from. One made otherwise, by another version or for another egress mode, is replaced. */
const MAKE_LABEL = 'stackyard.make';
const PATIENCE_MS = 1000;
const LAST_WORDS_LINES = 20;

export interface RouterSpec {
  vpcId: string;
  image: string;
  /** Whether it also joins the engine's own network. */
  online: boolean;
}

/** Sees that the VPC's router runs. A router keeps nothing that its next configuration does not restore. */
export async function ensureRouter(containers: Containers, { vpcId, image, online }: RouterSpec): Promise<void> {
  const make = `${image} ${online ? 'online' : 'offline'}`;
  const existing = await containers.inspect(vpcId);
  if (existing?.State.Running && existing.Config.Labels[MAKE_LABEL] === make) return;
  if (existing) await containers.remove(vpcId);

  const container = await containers.engine.docker.createContainer({
    name: containers.nameOf(vpcId),
    Image: image,
    Labels: { ...containers.labelsOf({ vpcId }), [MAKE_LABEL]: make },
    Entrypoint: PROGRAM,
    Env: ['PATH=/usr/sbin:/usr/bin:/sbin:/bin'],
    HostConfig: {
      NetworkMode: online ? 'default' : 'none',
      // It finds guests' network namespaces by their process ids.
      PidMode: 'host',
      CapAdd: ['NET_ADMIN', 'SYS_ADMIN', 'SYS_PTRACE', 'SYS_CHROOT'],
      SecurityOpt: containers.engine.unconfined,
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
    },
  });
  await container.start();
}

/** A byte stream to the router, which needs no route between this host and its container. */
export async function dialRouter(containers: Containers, vpcId: string): Promise<Duplex> {
  const relay = await execIn(containers.engine, containers.nameOf(vpcId), { command: [...PROGRAM, RELAY_ARGUMENT] });
  relay.stderr.resume();
  // The router speaks first. The relay can outlive one that fails to start, so the engine is asked while we wait.
  const spoken = once(relay.stdout, 'readable').then(() => true);
  while (!(await Promise.race([spoken, sleep(PATIENCE_MS, false, { ref: false })]))) {
    if ((await containers.inspect(vpcId))?.State.Running) continue;
    relay.detach();
    throw new TunnelClosed();
  }
  return Duplex.from({ readable: relay.stdout, writable: relay.stdin }).on('close', () => relay.detach());
}

/** The end of what the router printed, for an error message. */
export async function lastWords(containers: Containers, vpcId: string): Promise<string> {
  const log = await containers.get(vpcId).logs({ stderr: true, follow: false, tail: LAST_WORDS_LINES });
  const chunks: Buffer[] = [];
  for await (const { data } of readFrames(Readable.from([log]))) chunks.push(data);
  return Buffer.concat(chunks).toString().trim();
}
