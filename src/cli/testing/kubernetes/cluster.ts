import { addAbortListener } from 'node:events';
import { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiException,
  AuthorizationV1Api,
  BatchV1Api,
  type ConfigurationOptions,
  CoreV1Api,
  type CoreV1Event,
  KubeConfig,
  Observable,
  type V1Job,
  type V1Pod,
  type V1Status,
  Watch,
} from '@kubernetes/client-node';
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';
import { WebSocket } from 'ws';
import { messageOf } from '../../../lib/host-error.ts';
import { installedPath } from '../../../lib/installed-path.ts';
import { type HttpProxy, Proxies } from '../../../lib/proxy/settings.ts';
import { oneLine } from '../../render/text.ts';
import { UsageError } from '../../usage-error.ts';
import { ClusterError } from './cluster-error.ts';
import { CONTAINER } from './job.ts';

// This file has every call to the API server.

/** The shipped Role grants these. A WebSocket is opened by `get`, and since Kubernetes 1.35 needs `create` as well. */
export const PERMISSIONS = [
  { group: 'batch', resource: 'jobs', verbs: ['create', 'delete'] },
  { group: '', resource: 'pods', verbs: ['list', 'watch'] },
  { group: '', resource: 'pods/exec', verbs: ['get', 'create'] },
  { group: '', resource: 'events', verbs: ['list', 'watch'] },
];

const REQUEST_MS = 30_000;
/** Once a run has begun, it sits out an outage of the API server that is this long. */
const LONGEST_OUTAGE_MS = 120_000;
/** The first call and the last ones sit out only throttling and the like, as the user is waiting for them. */
const BRIEF_OUTAGE_MS = 10_000;
/** A new node runs pods before it has its certificate or its tunnel, without which the API server cannot reach it. */
const LONGEST_EXEC_MS = 60_000;
const RETRY_MS = 1000;

/** The library's calls take a signal only through a middleware. */
const IN_TIME: ConfigurationOptions = {
  middleware: [
    {
      pre(request) {
        request.setSignal(AbortSignal.timeout(REQUEST_MS));
        return new Observable(Promise.resolve(request));
      },
      post: (response) => new Observable(Promise.resolve(response)),
    },
  ],
};

export interface Watcher<Item> {
  /** Takes all that exists, at first and after each break in the watch. */
  onList(items: Item[]): void;
  onChange(item: Item, isDeleted: boolean): void;
}

export class Cluster {
  readonly namespace: string;
  private readonly config = loadConfig();
  private readonly proxy = applyProxy(this.config);
  private readonly core = this.config.makeApiClient(CoreV1Api);
  private readonly batch = this.config.makeApiClient(BatchV1Api);

  constructor(namespace: string | undefined) {
    const usual = this.config.getContextObject(this.config.getCurrentContext())?.namespace;
    this.namespace = namespace ?? (usual?.trim() || 'default');
    if (!/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(this.namespace)) {
      throw new UsageError(`"${oneLine(this.namespace)}" is no namespace's name.`);
    }
  }

  /** Names all the missing permissions at once, before anything is made that could not be followed or removed. */
  async checkAccess(): Promise<void> {
    const { namespace } = this;
    const api = this.config.makeApiClient(AuthorizationV1Api);
    const missing: string[] = [];
    for (const { group, resource: path, verbs } of PERMISSIONS) {
      const [resource, subresource] = path.split('/');
      for (const verb of verbs) {
        const body = { spec: { resourceAttributes: { namespace, group, resource, subresource, verb } } };
        const ask = () => api.createSelfSubjectAccessReview({ body }, IN_TIME);
        const review = await repeated(ask, isBusy, BRIEF_OUTAGE_MS).catch(this.refuse);
        if (!review.status?.allowed) missing.push(`${verb} ${path}`);
      }
    }
    if (missing.length === 0) return;
    const role = installedPath('examples/ci/kubernetes-role.yaml');
    throw new ClusterError(
      `In the namespace ${namespace}, you lack permission to ${missing.join(', ')}. The Role in ${role} grants all that is needed.`,
    );
  }

  /** Gives the server's words if a quota has no room for the Job. */
  async createJob(body: V1Job, stop: AbortSignal): Promise<string | undefined> {
    return this.retrying(stop, async () => {
      try {
        await this.batch.createNamespacedJob({ namespace: this.namespace, body }, IN_TIME);
      } catch (error) {
        const { reason, message } = statusOf(error);
        if (message?.includes('quota') && reason === 'Forbidden') return message;
        // An earlier attempt may have arrived without its answer.
        if (reason !== 'AlreadyExists') throw error;
      }
      return undefined;
    });
  }

  /** Says whether the Job has gone. */
  async deleteJob(name: string): Promise<boolean> {
    const request = { namespace: this.namespace, name, propagationPolicy: 'Background' };
    return repeated(() => this.batch.deleteNamespacedJob(request, IN_TIME), mayPass, BRIEF_OUTAGE_MS).then(
      () => true,
      (error: unknown) => statusOf(error).code === 404,
    );
  }

  watchPods(labelSelector: string, watcher: Watcher<V1Pod>, stop: AbortSignal): Promise<never> {
    const list = () => this.core.listNamespacedPod({ namespace: this.namespace, labelSelector }, IN_TIME);
    return this.watch('pods', { labelSelector }, list, watcher, stop);
  }

  /** Only an event tells why a Job has no pod. */
  watchRefusals(watcher: Watcher<CoreV1Event>, stop: AbortSignal): Promise<never> {
    const fieldSelector = 'involvedObject.kind=Job,reason=FailedCreate';
    const list = () => this.core.listNamespacedEvent({ namespace: this.namespace, fieldSelector }, IN_TIME);
    return this.watch('events', { fieldSelector }, list, watcher, stop);
  }

  /** Each watch begins at a fresh list, so it does not matter why the last one ended, or what it missed. */
  private async watch<Item>(
    resource: string,
    selector: Record<string, string>,
    list: () => Promise<{ items: Item[]; metadata?: { resourceVersion?: string } }>,
    watcher: Watcher<Item>,
    stop: AbortSignal,
  ): Promise<never> {
    for (; ; await sleep(RETRY_MS, undefined, { signal: stop })) {
      const { items, metadata } = await this.retrying(stop, list);
      stop.throwIfAborted();
      watcher.onList(items);
      let end!: () => void;
      const ended = new Promise<void>((resolve) => (end = resolve));
      stop.addEventListener('abort', end);
      const request = await new Watch(this.config)
        .watch(
          `/api/v1/namespaces/${this.namespace}/${resource}`,
          { ...selector, resourceVersion: metadata?.resourceVersion },
          (type, item: Item) => (type === 'ERROR' ? end() : watcher.onChange(item, type === 'DELETED')),
          end,
        )
        .catch(end);
      await ended;
      stop.removeEventListener('abort', end);
      request?.abort();
    }
  }

  /** Runs a command in a pod, and gives its standard input and output. The library's `Exec` has no back pressure. */
  async exec(pod: string, command: string[], stop: AbortSignal): Promise<Duplex> {
    const query = new URLSearchParams({ container: CONTAINER, stdin: 'true', stdout: 'true' });
    for (const word of command) query.append('command', word);
    let socket: WebSocket | undefined;
    const stream = new Duplex({
      read: () => socket?.resume(),
      write: (chunk: Buffer, _, done) => socket?.send(Buffer.concat([Buffer.of(0), chunk]), done),
      destroy(error, done) {
        socket?.terminate();
        done(error);
      },
    }).on('error', () => {});
    addAbortListener(stop, () => stream.destroy());
    const handler = new WebSocketHandler(this.config, (url, protocols, options) => {
      stop.throwIfAborted();
      socket = new WebSocket(url, protocols, { ...options, handshakeTimeout: REQUEST_MS });
      return socket.once('open', () => socket?.once('close', () => stream.push(null)));
    });
    const connect = () =>
      handler.connect(
        `/api/v1/namespaces/${this.namespace}/pods/${pod}/exec?${query.toString()}`,
        null,
        (channel, data) => {
          if (channel === WebSocketHandler.StdoutStream && data.length > 0 && !stream.push(data)) socket?.pause();
          return true;
        },
      );
    // The WebSocket library gives the status only in words.
    const isNotRefused = (event: unknown): boolean => !/response: 40[034]$/.test((event as Error).message);
    await repeated(connect, isNotRefused, LONGEST_EXEC_MS, stop).catch((event: Error) =>
      Promise.reject(new Error(`No connection to it could be made: ${event.message}`)),
    );
    return stream;
  }

  private retrying<T>(stop: AbortSignal, call: () => Promise<T>): Promise<T> {
    return repeated(call, mayPass, LONGEST_OUTAGE_MS, stop).catch(this.refuse);
  }

  private readonly refuse = (error: unknown): Promise<never> => Promise.reject(this.explained(error));

  private explained(error: unknown): ClusterError {
    const server = `The cluster of the context ${this.config.getCurrentContext()}`;
    const { code, message } = statusOf(error);
    if (code === 401) return new ClusterError(`${server} does not accept your credentials. Sign in to it again.`);
    if (code) return new ClusterError(`${server} has refused a request: ${oneLine(message ?? `status ${code}`)}.`);
    const { name, type } = error as Error & { type?: string };
    const said = oneLine(messageOf(error)).replace(/^request to \S+ failed, reason: |\.$/g, '');
    // The HTTP library gives each of its errors a type. Any other error arose before the request.
    if (!type) return new ClusterError(`${server} cannot be used with its kubeconfig's credentials: ${said}.`);
    const why = name === 'AbortError' ? `it gave no answer in ${REQUEST_MS / 1000} s` : said;
    const { host } = new URL(this.config.getCurrentCluster()!.server);
    const way = this.proxy ? `, through the proxy ${this.proxy.origin} in ${this.proxy.variable}` : '';
    return new ClusterError(`${server} cannot be reached at ${host}${way}: ${why}.`);
  }
}

async function repeated<T>(
  call: () => Promise<T>,
  isWorthRepeating: (error: unknown) => boolean,
  longestMs: number,
  stop?: AbortSignal,
): Promise<T> {
  for (const deadline = Date.now() + longestMs; ; await sleep(RETRY_MS, undefined, { signal: stop })) {
    try {
      return await call();
    } catch (error) {
      if (!isWorthRepeating(error) || Date.now() > deadline) throw error;
    }
  }
}

function isBusy(error: unknown): boolean {
  const { code = 0 } = statusOf(error);
  return code >= 500 || code === 409 || code === 429;
}

/** Credentials that were good are refused when a token expires on the way, or the cloud's authenticator falters. */
function mayPass(error: unknown): boolean {
  const { code } = statusOf(error);
  return code === undefined || code === 401 || isBusy(error);
}

/** As kubectl does, follows `HTTPS_PROXY` and `NO_PROXY` unless there is a `proxy-url`. The library knows only that. */
function applyProxy(config: KubeConfig): HttpProxy | undefined {
  const cluster = config.getCurrentCluster()!;
  const server = URL.parse(cluster.server);
  if (cluster.proxyUrl || server?.protocol !== 'https:') return undefined;
  const proxy = Proxies.from({ ...process.env, http_proxy: '', HTTP_PROXY: '' })?.for(server);
  Object.assign(cluster, { proxyUrl: proxy?.secretUrl() });
  return proxy;
}

function loadConfig(): KubeConfig {
  const load = (firstContextWins: boolean): KubeConfig => {
    const config = new KubeConfig();
    try {
      config.loadFromDefault(undefined, firstContextWins);
    } catch (error) {
      // The further lines of a YAML error quote the file, with its keys.
      throw new UsageError(`The kubeconfig cannot be read: ${messageOf(error).split('\n')[0]}.`);
    }
    return config;
  };
  // As for kubectl, the first of several files decides the context, if it names one.
  const first = load(true);
  const config = first.getCurrentContext() ? first : load(false);
  // The library makes up a context of this name when it finds nothing.
  if (config.getCurrentContext() === 'loaded-context') {
    throw new UsageError('--kubernetes needs a kubeconfig. Set KUBECONFIG, or write ~/.kube/config.');
  }
  if (config.getCurrentCluster()) return config;
  throw new UsageError('The kubeconfig has no current context. Choose one with `kubectl config use-context`.');
}

/** Reads the server's answer from a failed call. It is empty if there was none. */
function statusOf(error: unknown): V1Status {
  if (!(error instanceof ApiException)) return {};
  const { code, body } = error as ApiException<unknown>;
  try {
    const { reason, message } = (typeof body === 'string' ? JSON.parse(body) : body) as V1Status;
    return { code, reason, message };
  } catch {
    return { code };
  }
}
