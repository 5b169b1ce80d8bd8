import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { Client } from './client.ts';

/** Brings a server's `urls` to ports of this machine's loopback. It does not keep the process alive. */
export class Forwarding {
  private readonly listeners = new Map<string, Promise<Server>>();
  private readonly sockets = new Set<Socket>();

  constructor(private readonly client: Client) {}

  /** An output keeps its port when it is asked for again. */
  async urlsOf(
    { name, region }: { name: string; region?: string },
    urls: Record<string, string>,
  ): Promise<Record<string, string>> {
    const forwarded = Object.entries(urls).map(async ([output, url]) => {
      const key = `${region} ${name} ${output}`;
      const listener = this.listeners.get(key) ?? this.listen({ name, region, output });
      this.listeners.set(key, listener);
      const { port } = (await listener).address() as AddressInfo;
      return [output, Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href] as const;
    });
    return Object.fromEntries(await Promise.all(forwarded));
  }

  async close(): Promise<void> {
    for (const listener of await Promise.all(this.listeners.values())) listener.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private async listen(query: Record<string, string | undefined>): Promise<Server> {
    const listener = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      const request = this.client.open('POST', 'visit', query);
      request.setNoDelay();
      request.flushHeaders();
      this.sockets.add(socket);
      socket
        .on('error', () => {})
        .once('close', () => {
          this.sockets.delete(socket);
          request.destroy();
        })
        .pipe(request);
      this.client
        .answerTo(request)
        .then((answer) => pipeline(answer, socket))
        .catch(() => {})
        .finally(() => socket.destroy());
    });
    await once(listener.unref().listen(0, '127.0.0.1'), 'listening');
    return listener;
  }
}
