import type { RequestListener } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AccessKey } from '../aws/common/context.ts';
import { bareHost } from '../lib/aws-hosts.ts';
import type { Home } from '../lib/home.ts';
import { HostError } from '../lib/host-error.ts';
import type { SharedAddress, Sharing } from '../protocol/control/control.ts';
import { HTTP_OPTIONS, listenForOthers } from './listen.ts';
import { certificateFor } from './sharing-certificate.ts';

const SHORTEST_SECRET = 20;
/** A deployment's answer can be silent for longer than a NAT remembers its connection. */
const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelay: 30_000 };

/** Opens the second port, which other machines reach, and only by TLS. */
export async function share(
  home: Home,
  sharing: Sharing,
  { secretAccessKey }: AccessKey,
  listener: RequestListener,
): Promise<{ server: Server; address: SharedAddress }> {
  if (secretAccessKey.length < SHORTEST_SECRET) {
    throw new HostError(
      "The account's secret key is too short for a server that others can reach.",
      `Set STACKYARD_SECRET_ACCESS_KEY to ${SHORTEST_SECRET} random characters or more.`,
    );
  }
  const { cert, key, authority } = await certificateFor(home, sharing);
  const server = createServer({ ...HTTP_OPTIONS, ...KEEP_ALIVE, cert, key }, (request, response) => {
    if (isSharedName(sharing, request.headers.host)) return listener(request, response);
    // Another host name, such as a bucket's before ours, would be taken for a request to some other bucket.
    const message = `This server answers only to ${sharing.names.join(' and ')}. Give S3 clients path-style addressing.`;
    response.writeHead(421, { 'content-type': 'application/json' }).end(JSON.stringify({ message }));
  });
  const port = await listenForOthers(server, sharing);
  return { server, address: { endpoint: `https://${sharing.names[0]}:${port}`, authority } };
}

/** The port is not compared, since a container's may be published as another. */
export function isSharedName(sharing: Sharing | undefined, host = ''): boolean {
  return sharing?.names.includes(bareHost(host)) ?? false;
}
