import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { type Front, type Listening, routeClient } from './front.ts';

/** As on AWS. */
const FLOW_IDLE_MS = 120_000;
const MAX_FLOWS = 1024;

/** The datagrams between one client's port and its target. */
interface Flow {
  send(datagram: Buffer): void;
  destroy(): void;
}

export async function listenForUdp(front: Front, address: string): Promise<Listening> {
  const flows = new Map<string, Flow>();
  const socket = createSocket('udp4');
  socket.on('close', () => flows.forEach((flow) => flow.destroy()));
  socket.on('message', (datagram, client) => {
    const key = `${client.address}:${client.port}`;
    if (!flows.has(key)) {
      if (flows.size >= MAX_FLOWS) flows.values().next().value?.destroy();
      const flow = openFlow(front, socket, client, () => flows.delete(key));
      if (flow) flows.set(key, flow);
    }
    flows.get(key)?.send(datagram);
  });
  await once(socket.bind(front.listener.port, address), 'listening');
  return socket;
}

/** `forget` says whether the flow was still known. */
function openFlow(front: Front, listener: Socket, client: RemoteInfo, forget: () => boolean): Flow | undefined {
  const target = routeClient(front, client.address)?.target;
  if (!target) return undefined;
  const { address, port, source } = target.plan;
  const upstream = createSocket('udp4').bind(0, source);
  const destroy = (): void => {
    clearTimeout(idle);
    if (forget()) upstream.close();
  };
  const idle = setTimeout(destroy, FLOW_IDLE_MS);
  upstream
    .on('error', destroy)
    .on('message', (datagram) => listener.send(datagram, client.port, client.address, () => {}));
  target.take({ once: (event, onClose) => upstream.once(event, onClose), destroy });
  return {
    destroy,
    send(datagram) {
      idle.refresh();
      upstream.send(datagram, port, address, () => {});
    },
  };
}
