import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { type ListenerSocket, type ListenerState, routeClient } from './listener.ts';

/** AWS forgets a UDP flow that is idle for this long. */
const FLOW_IDLE_MS = 120_000;
const MAX_FLOWS = 1024;

/** The datagrams between one client's port and its target. */
interface Flow {
  send(datagram: Buffer): void;
  destroy(): void;
}

export async function listenForUdp(state: ListenerState, address: string): Promise<ListenerSocket> {
  const flows = new Map<string, Flow>();
  const socket = createSocket('udp4');
  socket.on('close', () => flows.forEach((flow) => flow.destroy()));
  socket.on('message', (datagram, client) => {
    const key = `${client.address}:${client.port}`;
    if (!flows.has(key)) {
      if (flows.size >= MAX_FLOWS) flows.values().next().value?.destroy();
      const flow = openFlow(state, socket, client, () => flows.delete(key));
      if (flow) flows.set(key, flow);
    }
    flows.get(key)?.send(datagram);
  });
  await once(socket.bind(state.listener.port, address), 'listening');
  return socket;
}

/** `forget` says whether the flow was still known. */
function openFlow(state: ListenerState, listener: Socket, client: RemoteInfo, forget: () => boolean): Flow | undefined {
  const target = routeClient(state, client.address)?.target;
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
