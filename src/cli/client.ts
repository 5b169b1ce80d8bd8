import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import aws4 from 'aws4';
import { CONTROL_PATH, CONTROL_SERVICE, type ControlError } from '../protocol/control.ts';
import type { Home, ServerRecord } from '../protocol/home.ts';
import { HostError } from '../protocol/host-error.ts';
import { DEFAULT_REGION } from '../protocol/regions.ts';

type Query = Record<string, string | undefined>;

/** Calls a server's own routes. */
export class Client {
  constructor(
    readonly home: Home,
    readonly server: ServerRecord,
  ) {}

  async get<T>(route: string, query: Query = {}): Promise<T> {
    return (await json(await this.send('GET', route, query))) as T;
  }

  send(method: string, route: string, query: Query, payload?: unknown): Promise<IncomingMessage> {
    const body = payload === undefined ? undefined : JSON.stringify(payload);
    return this.answerTo(this.open(method, route, query, body).end(body));
  }

  /** A signed request that the caller writes to and ends. */
  open(method: string, route: string, query: Query, body?: string): ClientRequest {
    const { host, hostname, port } = new URL(this.server.endpoint);
    const search = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    const unsigned = { method, host, body, path: `${CONTROL_PATH}${route}?${search.join('&')}` };
    const { headers, path } = aws4.sign({ ...unsigned, service: CONTROL_SERVICE, region: DEFAULT_REGION }, this.server);
    return request({ method, hostname, port, path, headers, agent: false });
  }

  async answerTo(sent: ClientRequest): Promise<IncomingMessage> {
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    // From here on, a broken connection shows as the response's end.
    sent.on('error', () => {});
    if (response.statusCode === 200) return response;
    const { message } = (await json(response)) as ControlError;
    sent.destroy();
    throw new Error(message);
  }

  /** For an answer that ended before its last line. */
  lostServer(): HostError {
    return new HostError(
      'The server went away.',
      `It carries on from there when it next starts. Its log is ${this.home.logFile}.`,
    );
  }
}
