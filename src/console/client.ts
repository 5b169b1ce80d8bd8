import useSWR, { type SWRConfiguration, type SWRResponse } from 'swr';
import { isBusy, type StackStatus } from '../lib/statuses.ts';
import { SOCKET_PROTOCOL, SOCKET_REFUSED } from '../protocol/control/console.ts';
import { CONTROL_PATH, type ControlError } from '../protocol/control/control.ts';
import { token } from './token.ts';

// This file is the page's client of the server: requests, polling and sockets.

type Query = Record<string, string>;

/** How often to ask about something that is changing, and about something at rest. A hidden tab does not ask. */
const BUSY_MS = 400;
const CALM_MS = 1500;

export const pollIntervalOf = (status?: StackStatus): number => (status && !isBusy(status) ? CALM_MS : BUSY_MS);

export const RETRY_SOON: SWRConfiguration = {
  dedupingInterval: 0,
  // The browser's idea of being offline has no bearing on loopback.
  isOnline: () => true,
  onErrorRetry: (_error, _key, _settings, retry, attempt) => void setTimeout(() => void retry(attempt), CALM_MS),
};

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const pathOf = (route: string, query: Query = {}): string => `${CONTROL_PATH}${route}?${new URLSearchParams(query)}`;

async function call<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(path, { ...init, headers: { authorization: `Bearer ${token()}` } });
  const body: unknown = await response.json();
  if (!response.ok) throw new Refusal(response.status, (body as ControlError).message);
  return body as T;
}

export function get<T>(route: string, query: Query): Promise<T> {
  return call(pathOf(route, query));
}

export function post<T>(route: string, query: Query, body?: unknown): Promise<T> {
  return call(pathOf(route, query), { method: 'POST', body: JSON.stringify(body) });
}

/** Gives a route's answer, and keeps it up to date by polling. */
export function useLive<T>(
  route: string,
  query?: Query,
  refreshInterval: SWRConfiguration<T>['refreshInterval'] = CALM_MS,
): SWRResponse<T, Error> {
  return useSWR<T, Error>(pathOf(route, query), (path: string) => call<T>(path), {
    refreshInterval,
    keepPreviousData: true,
  });
}

/** Gives a route's answer. It asks again only when `version` changes, and not at all without one. */
export function useAnswer<T>(route: string, query: Query, version: string | undefined): SWRResponse<T, Error> {
  const key = version === undefined ? null : ([pathOf(route, query), version] as const);
  return useSWR(key, ([path]) => call<T>(path), { revalidateOnFocus: false, revalidateOnReconnect: false });
}

interface Listener<Message> {
  onOpen?(): void;
  onMessage?(message: Message): void;
  onBytes(bytes: Uint8Array): void;
  /** `problem` is absent if the command in the guest ended by itself. */
  onClose(problem: string | undefined): void;
}

/** The listener hears nothing once `close` has been called. */
export function openSocket<Message>(
  route: string,
  query: Query,
  listener: Listener<Message>,
): { send(message: unknown): void; close(): void } {
  const socket = new WebSocket(`${location.origin.replace('http', 'ws')}${pathOf(route, query)}`, [
    SOCKET_PROTOCOL,
    token(),
  ]);
  const closing = new AbortController();
  const { signal } = closing;
  let reason: string | undefined;
  const receive = ({ data }: MessageEvent<string | ArrayBuffer>): void => {
    if (typeof data !== 'string') return listener.onBytes(new Uint8Array(data));
    const message = JSON.parse(data) as Message & Partial<ControlError>;
    reason = message.message;
    if (reason === undefined) listener.onMessage?.(message);
  };
  const problemOf = ({ code, wasClean }: CloseEvent): string | undefined =>
    code === SOCKET_REFUSED ? reason : wasClean ? undefined : 'The connection to the server was lost.';
  socket.binaryType = 'arraybuffer';
  socket.addEventListener('open', () => listener.onOpen?.(), { signal });
  socket.addEventListener('message', receive, { signal });
  socket.addEventListener('close', (event) => listener.onClose(problemOf(event)), { signal });
  return {
    send(message) {
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    },
    close() {
      closing.abort();
      socket.close();
    },
  };
}
