import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { request as requestSecurely } from 'node:https';
import { json } from 'node:stream/consumers';
import aws4 from 'aws4';
import type { ServerRecord } from '../../lib/home.ts';
import { HostError, messageOf } from '../../lib/host-error.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import { CONTROL_PATH, CONTROL_SERVICE, type ControlError } from '../../protocol/control/control.ts';

type Query = Record<string, string | undefined>;

export interface Connection {
  endpoint: string;
  accessKeyId: string;
  secretAccessKey: string;
  /** The PEM certificate that vouches for a shared server, in place of the usual authorities. */
  authority?: string;
}

/** A client of a server on this machine. */
export type LocalClient = Client<ServerRecord>;

/** Calls a server's own routes. */
export class Client<Server extends Connection = Connection> {
  constructor(
    readonly server: Server,
    private readonly logFile?: string,
  ) {}

  get isShared(): boolean {
    return this.server.endpoint.startsWith('https:');
  }

  async get<T>(route: string, query: Query = {}): Promise<T> {
    return (await json(await this.send('GET', route, query))) as T;
  }

  send(method: string, route: string, query: Query, payload?: unknown): Promise<IncomingMessage> {
    const body = payload === undefined ? undefined : JSON.stringify(payload);
    return this.answerTo(this.open(method, route, query, body).end(body));
  }

  /** A signed request that the caller writes to and ends. */
  open(method: string, route: string, query: Query, body?: string): ClientRequest {
    const { endpoint, authority } = this.server;
    const { host } = new URL(endpoint);
    const search = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    const unsigned = { method, host, body, path: `${CONTROL_PATH}${route}?${search.join('&')}` };
    const { headers, path } = aws4.sign({ ...unsigned, service: CONTROL_SERVICE, region: DEFAULT_REGION }, this.server);
    const options = { method, path, headers, agent: false };
    return this.isShared ? requestSecurely(endpoint, { ...options, ca: authority }) : request(endpoint, options);
  }

  async answerTo(sent: ClientRequest): Promise<IncomingMessage> {
    const [response] = (await once(sent, 'response').catch((error: unknown) => {
      throw this.isShared ? this.unreachable(error) : error;
    })) as [IncomingMessage];
    // From here on, a broken connection shows as the response's end.
    sent.on('error', () => {});
    if (response.statusCode === 200) return response;
    const refusal = (await json(response).catch(() => undefined)) as ControlError | undefined;
    sent.destroy();
    if (this.isShared && response.statusCode === 403) {
      const problem = `${this.server.endpoint} refuses the request: ${refusal?.message}`;
      throw new HostError(problem, compare('STACKYARD_ACCESS_KEY_ID and STACKYARD_SECRET_ACCESS_KEY'));
    }
    throw new Error(
      refusal?.message ?? `${this.server.endpoint} answered ${response.statusCode}, as no Stackyard does.`,
    );
  }

  /** The error for an answer that ended before its last line. */
  lostServer(): HostError {
    const log = this.logFile ? ` Its log is ${this.logFile}.` : '';
    return new HostError('The server went away.', `It carries on from there when it next starts.${log}`);
  }

  private unreachable(error: unknown): HostError {
    const { code = '' } = error as NodeJS.ErrnoException;
    const suspect = /CERT(?!_ALTNAME)|VERIFY/.test(code) ? 'STACKYARD_CA' : 'STACKYARD_URL';
    return new HostError(`Cannot reach ${this.server.endpoint}: ${messageOf(error).trim() || code}.`, compare(suspect));
  }
}

function compare(variables: string): string {
  return `Compare ${variables} with what \`stackyard env --remote\` prints on the server.`;
}
