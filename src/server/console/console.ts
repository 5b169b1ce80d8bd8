// Checks each console request's access, and then serves the page, a route or a socket.
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { ApiError } from '../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';
import { Progress } from '../../operations/console/progress.ts';
import { CONSOLE_PATH } from '../../protocol/control/console.ts';
import { CONTROL_PATH } from '../../protocol/control/control.ts';
import { json, refusal } from '../control/answers.ts';
import { Access } from './access.ts';
import { servePage } from './page.ts';
import { answerRoute, type Backend } from './routes.ts';
import { acceptSocket } from './sockets.ts';

const ALWAYS = {
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

const consoles = new WeakMap<Backend, WebConsole>();

/** A server's console is made when it is first asked for. */
export function consoleOf(backend: Backend): WebConsole {
  const made = consoles.get(backend) ?? new WebConsole(backend);
  consoles.set(backend, made);
  return made;
}

class WebConsole {
  readonly access: Access;
  private readonly progress: Progress;

  constructor(private readonly backend: Backend) {
    this.access = new Access(backend.status);
    this.progress = new Progress(backend.engine);
  }

  async answer(request: HttpRequest): Promise<HttpResponse> {
    const response = await this.route(request).catch(refusal);
    return { ...response, headers: { ...ALWAYS, ...response.headers } };
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    acceptSocket(this.backend, this.access, request, socket, head);
  }

  private async route(request: HttpRequest): Promise<HttpResponse> {
    const { access, backend, progress } = this;
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    access.checkHost(request);
    if (`${pathname}/` === CONSOLE_PATH) return { status: 308, headers: { location: CONSOLE_PATH } };
    if (!pathname.startsWith(CONTROL_PATH)) return servePage(request, pathname);

    access.checkOrigin(request);
    const route = `${request.method} ${pathname.slice(CONTROL_PATH.length)}`;
    const presented = /^Bearer (.+)/.exec(request.headers.authorization ?? '')?.[1];
    if (!presented) throw new ApiError('AccessDenied', 'This needs a signature or a token.', { status: 403 });
    if (route === 'POST console/token') return json(access.redeem(presented));
    access.checkToken(presented);
    return json(
      await backend.services.context.store.durably(() => answerRoute(backend, progress, route, searchParams, request)),
    );
  }
}
